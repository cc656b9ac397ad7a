# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..plugin_utils import engine


def k8s_config_resource_name(resource: Any) -> str:
    return str(engine.run_lookup_or_filter("filter", "k8s_config_resource_name", {"_input": resource}))


class FilterModule:
    def filters(self) -> dict[str, Callable[..., str]]:
        return {"k8s_config_resource_name": k8s_config_resource_name}
