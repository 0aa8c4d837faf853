"""Stage 3: labels become dates, and dates become steps on a calendar."""
