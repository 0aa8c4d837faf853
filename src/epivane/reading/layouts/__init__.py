"""Stage 2: every layout becomes one table, whose rows each have a period label."""
