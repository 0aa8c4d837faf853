"""The files of hubverse forecast hubs.

What a hub is: `config` reads its `tasks`, `definitions` adds its prose, and `clone` finds its `target_data`.
Submitting: `rounds` chooses targets and dates, `plan` their rows, `outputs` the values, and `submission` joins them.
Checking: `files` and `rules`. Scoring: `scoring` for numbers, and `outcomes` for categories and peaks.
"""
