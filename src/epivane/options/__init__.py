"""Every option, declared once for Python, the command line and the manual. Nothing heavy is imported here."""
