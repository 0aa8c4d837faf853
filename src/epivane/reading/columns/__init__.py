"""Stage 4: each column gets its role, and each row its series."""
