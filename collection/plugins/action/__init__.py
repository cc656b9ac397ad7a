# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# Ansible's main process imports this package while it reads a playbook. What is imported here is
# inherited by every fork, which would otherwise import it again for each task.
from . import run  # noqa: F401
