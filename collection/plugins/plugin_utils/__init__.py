# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Has Python's own loader, which caches bytecode, import the modules of this package.

Ansible's collection loader compiles a module on every import, and each task that uses a lookup imports it again.
"""

import importlib.util
import os
import sys
from importlib.machinery import ModuleSpec


class CachingFinder:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package, _, module = name.rpartition(".")
        file = os.path.join(os.path.dirname(__file__), module + ".py")
        if package != __name__ or not os.path.isfile(file):
            return None
        return importlib.util.spec_from_file_location(name, file)


sys.meta_path.insert(0, CachingFinder)
