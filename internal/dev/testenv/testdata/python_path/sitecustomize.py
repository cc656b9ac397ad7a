"""Turns off Python's garbage collector in the Ansible that a test starts, and in the modules that it runs locally.

They end within seconds, and the collector takes about a quarter of their CPU time. The benchmark, the demo and the
tutorial's test run Python with its defaults.
"""

import atexit
import gc

gc.disable()
# Python collects once more as it exits, even when the collector is off, but it skips frozen objects.
atexit.register(gc.freeze)
