"""Stage 5: cells become one number for each series and period."""
