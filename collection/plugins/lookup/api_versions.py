# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

from ..plugin_utils.lookup import EngineLookup


class LookupModule(EngineLookup):
    plugin = "api_versions"
    takes_terms = True
