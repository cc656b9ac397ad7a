# Written by make generate, and again by hawser collection install.
VERSION = "0.3.0"
ENGINES = ""
