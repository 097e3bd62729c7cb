"""Starts the client in MTT_HOME, unchanged, with what newer Pythons no longer give it."""

import configparser
import importlib.util  # The client uses it without importing it.
import os
import runpy

vars(configparser).setdefault("SafeConfigParser", configparser.ConfigParser)
runpy.run_path(os.path.join(os.environ["MTT_HOME"], "pyclient", "pymtt.py"), run_name="__main__")
