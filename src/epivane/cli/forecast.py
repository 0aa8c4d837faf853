from functools import partial
from typing import TYPE_CHECKING, Any

from epivane.cli import hub
from epivane.cli.options import (
    Drawing,
    File,
    History,
    Horizon,
    Json,
    Modelling,
    Output,
    Reading,
    Running,
    Spec,
    Transform,
    with_options,
)
from epivane.core.errors import EpivaneError

if TYPE_CHECKING:
    from epivane.api.job import Job
    from epivane.cli.plot import Picture
    from epivane.pipeline.forecasting import PanelForecast


@with_options(Reading, History, Modelling, Running, Drawing)
def forecast(
    file: File,
    model: Spec = "auto",
    horizon: Horizon = None,
    transform: Transform = None,
    output: Output = None,
    json: Json = False,
    format: hub.Format = "table",
    target: hub.Target = None,
    reference_date: hub.ReferenceDate = None,
    tasks: hub.Tasks = None,
    samples: hub.Samples = None,
    location: hub.Location = None,
    **options: Any,
) -> None:
    """Forecast every series: the mean and 23 quantiles at each horizon."""
    from epivane.api.forecast import forecast_table, make_outlook
    from epivane.api.hub import hub_request
    from epivane.cli.output import Destination
    from epivane.cli.plot import Picture

    destination = Destination([file], output, json)
    picture = Picture.take(options, file)
    if request := hub_request(format, horizon, target, reference_date, tasks, samples, location):
        if picture.path:
            raise EpivaneError("--plot does not go with a hub submission. Draw it in a run without --format hubverse.")
        hub.submit(file, model, transform, request, destination, options)
        return
    job, made = make_outlook(file, model, horizon, transform, options)
    draw = partial(_draw, picture, job, made) if picture.path else None
    destination.send({"forecast": forecast_table(job, made)}, job.panel.by, partial(_show, job, made), draw=draw)


def _draw(picture: "Picture", job: "Job", made: "PanelForecast") -> None:
    from epivane.api.galleries import forecast_gallery

    picture.draw(forecast_gallery(job, made))


def _show(job: "Job", made: "PanelForecast") -> None:
    from epivane.cli.outlook import show_outlook

    show_outlook(job, made)
