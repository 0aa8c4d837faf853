"""Every model that a spec can name. A model is imported only when it is used."""

# Each one's summary, and its source: `module:Class` under epivane, or a spec that this name stands for.
MODELS = {
    "auto": ("The default: pretrained networks", "combine.auto:Auto"),
    "naive": ("The last value", "forecasters.naive:Naive"),
    "seasonal-naive": ("The value a year before", "forecasters.naive:SeasonalNaive"),
    "sarima": ("Seasonal ARIMA; orders are searched unless given", "forecasters.sarima.model:Sarima"),
    "ets": ("Exponential smoothing", "forecasters.ets:Ets"),
    "count": ("Negative-binomial autoregression, for small counts", "forecasters.count:Count"),
    "pretrained": ("A network pretrained on real and simulated epidemics", "forecasters.pretrained.model:Pretrained"),
    "pooled": ("The pretrained networks, corrected by your file", "forecasters.pooled.model:Pooled"),
    "nar": ("Nonlinear autoregressive network", "forecasters.nets.specs:Nar"),
    "narx": ("NAR with covariates, or the calendar, as inputs", "forecasters.nets.specs:Narx"),
    "bpnn": ("Back-propagation network", "forecasters.nets.specs:Bpnn"),
    "rbfnn": ("Radial basis function network", "forecasters.nets.specs:Rbfnn"),
    "elman": ("Elman recurrent network", "forecasters.nets.specs:Elman"),
    "lstm": ("Long short-term memory network", "forecasters.nets.specs:Lstm"),
    "sarima-nar": ("SARIMA, plus a NAR on its residuals", "residual(sarima,nar)"),
    "sarima-narx": ("A NARX stacked on SARIMA", "stack(sarima,narx)"),
    "sarima-elman": ("An Elman network stacked on SARIMA", "stack(sarima,elman)"),
    "sarima-bpnn": ("A BPNN stacked on SARIMA", "stack(sarima,bpnn)"),
    "residual": ("Any linear model, plus any network on its residuals", "combine.hybrid:Residual"),
    "stack": ("Any network stacked on any linear model's values", "combine.hybrid:Stack"),
    "ensemble": ("A weighted combination of any models", "combine.ensemble:Ensemble"),
}
