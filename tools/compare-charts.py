#!/usr/bin/env python3
"""Checks the verdict of `hawser helm diff` against two rendered versions of a chart.

The script shares nothing with Hawser. It works out what the upgrade destroys, what restarts, who gains rights and
which CRDs lose a field or a version, and checks that the first 80 lines of the text report name exactly those.
It needs PyYAML, and exits with 1 if an answer differs.

    helm template web ./old -n shop --include-crds > old.yaml
    helm template web ./new -n shop --include-crds --is-upgrade > new.yaml
    kubectl get clusterroles,clusterrolebindings -o yaml > builtin.yaml
    helm install web ./old -n shop
    hawser helm diff web ./new -n shop --upgrade-crds > report.txt
    tools/compare-charts.py -n shop --builtin builtin.yaml old.yaml new.yaml report.txt
"""

import argparse
import itertools
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

OPENING_LINES = 80
CRD = "CustomResourceDefinition"
CLUSTER_KINDS = re.compile(
    "Namespace|ClusterRole(Binding)?|CustomResourceDefinition|APIService|PersistentVolume|CSIDriver|FlowSchema"
    "|PriorityLevelConfiguration|(Ingress|Priority|Runtime|Storage|Gateway)Class"
    "|(Validating|Mutating)(WebhookConfiguration|AdmissionPolicy(Binding)?)"
)

Object = dict[str, Any]
Objects = dict[str, Object]  # The keys are names as the report prints them, such as "Deployment shop/web".


def get_nested(value: Any, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def annotation_items(obj: Object, key: str) -> set[str]:
    """Returns the items of an annotation that holds a comma-separated list, such as helm.sh/hook."""
    return set(re.findall(r"[\w-]+", get_nested(obj, "metadata", "annotations", key) or ""))


class Manifest:
    """The output of `helm template`, split into ordinary objects, hooks, and the objects of the chart's crds folder."""

    def __init__(self, path: Path, namespace: str) -> None:
        self.ordinary: Objects = {}
        self.hooks: Objects = {}
        self.crds_folder: Objects = {}
        documents = list(read_documents(path))
        cluster_kinds = {
            o["spec"]["names"]["kind"] for _, o in documents if get_nested(o, "spec", "scope") == "Cluster"
        }
        for source, obj in documents:
            kind, metadata = obj["kind"], obj["metadata"]
            is_cluster_wide = CLUSTER_KINDS.fullmatch(kind) or kind in cluster_kinds
            metadata["namespace"] = "" if is_cluster_wide else metadata.get("namespace") or namespace
            name = report_name(kind, metadata["namespace"], metadata["name"])
            if "/crds/" in source and "/templates/" not in source:
                self.crds_folder[name] = obj
            elif annotation_items(obj, "helm.sh/hook"):
                self.hooks[name] = obj
            else:
                self.ordinary[name] = obj

    def hooks_of(self, action: str) -> Objects:
        events = {"pre-" + action, "post-" + action}
        return {name: hook for name, hook in self.hooks.items() if events & annotation_items(hook, "helm.sh/hook")}


def read_documents(path: Path) -> Iterator[tuple[str, Object]]:
    """Yields each object in a manifest, with the path of the chart's file that produced it."""
    # YAML 1.1 gives a bare "=" a special type that PyYAML cannot load, and some CRDs have "=" in an enum.
    yaml.CSafeLoader.add_constructor("tag:yaml.org,2002:value", lambda _, node: node.value)
    source = ""
    for text in re.split(r"(?m)^---\s*$", path.read_text()):
        if comment := re.search(r"(?m)^# Source: (.*)", text):
            source = comment[1]
        if document := yaml.load(text, yaml.CSafeLoader):
            for obj in document.get("items", [document]):
                yield source, obj


def report_name(kind: str, namespace: str, name: str) -> str:
    return f"{kind} {namespace}/{name}" if namespace else f"{kind} {name}"


class Upgrade:
    """What the cluster holds before an upgrade, while its hooks run, and afterwards."""

    def __init__(self, builtin: Manifest, old: Manifest, new: Manifest) -> None:
        def is_kept_after_success(hook: Object) -> bool:
            return "hook-succeeded" not in annotation_items(hook, "helm.sh/hook-delete-policy")

        left_by_hooks = {name: hook for name, hook in old.hooks_of("install").items() if is_kept_after_success(hook)}
        self.before = builtin.ordinary | old.crds_folder | old.ordinary | left_by_hooks
        self.deleted = {
            name
            for name, obj in old.ordinary.items()
            if name not in new.ordinary and "keep" not in annotation_items(obj, "helm.sh/resource-policy")
        }
        self.hooks = new.hooks_of("upgrade")
        remaining = {name: obj for name, obj in self.before.items() if name not in self.deleted}
        self.during = remaining | new.crds_folder | new.ordinary | self.hooks
        self.after = {
            name: obj for name, obj in self.during.items() if name not in self.hooks or is_kept_after_success(obj)
        }

    def updated_objects(self, *kinds: str) -> Iterator[tuple[str, Object, Object]]:
        for name, obj in self.after.items():
            if obj["kind"] in kinds and name in self.before and name not in self.hooks:
                yield name, self.before[name], obj


def recreated_objects(upgrade: Upgrade) -> set[str]:
    """Returns the objects that `--recreate` would replace. It checks only immutable fields that charts often change."""
    immutable = {
        "Deployment": ["spec.selector"],
        "DaemonSet": ["spec.selector"],
        "StatefulSet": ["spec.selector", "spec.serviceName", "spec.volumeClaimTemplates"],
        "Job": ["spec.template"],
        "RoleBinding": ["roleRef.kind", "roleRef.name"],
        "ClusterRoleBinding": ["roleRef.name"],
    }
    return {
        name
        for name, old, new in upgrade.updated_objects(*immutable)
        if any(
            get_nested(old, *path.split(".")) != get_nested(new, *path.split(".")) for path in immutable[new["kind"]]
        )
    }


def without_empty(value: Any) -> Any:
    """Removes nulls, empty lists and empty mappings, which the API server treats as absent fields."""
    if isinstance(value, list):
        return [without_empty(item) for item in value]
    if isinstance(value, dict):
        return {key: kept for key, item in value.items() if (kept := without_empty(item)) not in (None, [], {})}
    return value


def restarted_workloads(upgrade: Upgrade) -> set[str]:
    found = set()
    replaced = recreated_objects(upgrade)
    for name, old, new in upgrade.updated_objects("Deployment", "StatefulSet", "DaemonSet", "Job"):
        replicas = min(1 if (count := o["spec"].get("replicas")) is None else count for o in (old, new))
        spec = new["spec"]
        is_held = (
            spec.get("paused")
            or get_nested(spec, "updateStrategy", "type") == "OnDelete"
            or (get_nested(spec, "updateStrategy", "rollingUpdate", "partition") or 0) >= replicas
        )
        rolls = not is_held and without_empty(old["spec"]["template"]) != without_empty(spec["template"])
        if replicas and (rolls or name in replaced):
            found.add(name)
    return found


class Right(NamedTuple):
    """One verb on one resource or URL. An empty namespace or name means all of them."""

    namespace: str
    verb: str
    group: str | None  # The API group, or None if `resource` is a non-resource URL.
    resource: str
    name: str

    def covers(self, other: "Right") -> bool:
        if self.group is None or other.group is None:
            is_prefix = self.resource.endswith("*") and other.resource.startswith(self.resource[:-1])
            reaches = self.group == other.group and (is_prefix or self.resource == other.resource)
        else:
            any_parent = re.sub(r"^[^/]+/", "*/", other.resource)
            reaches = self.group in ("*", other.group) and self.resource in ("*", other.resource, any_parent)
        return (
            reaches
            and self.verb in ("*", other.verb)
            and self.namespace in ("", other.namespace)
            and self.name in ("", other.name)
        )


def selector_matches(selector: Object, labels: dict[str, str]) -> bool:
    def holds(term: Object) -> bool:
        is_in = labels.get(term["key"]) in term["values"] if term.get("values") else term["key"] in labels
        return is_in == (term["operator"] in ("In", "Exists"))

    has_labels = (selector.get("matchLabels") or {}).items() <= labels.items()
    return has_labels and all(map(holds, selector.get("matchExpressions") or []))


def rules_of(name: str, objects: Objects, seen: frozenset[str] = frozenset()) -> Iterator[Object]:
    """Yields the rules of a role. An aggregated ClusterRole gets its rules from the roles that it selects."""
    role = objects.get(name, {})
    selectors = get_nested(role, "aggregationRule", "clusterRoleSelectors")
    if not selectors:
        yield from role.get("rules") or []
        return
    for other_name, other in objects.items():
        labels = other["metadata"].get("labels") or {}
        if (
            other["kind"] == "ClusterRole"
            and other_name not in seen
            and any(selector_matches(s, labels) for s in selectors)
        ):
            yield from rules_of(other_name, objects, seen | {name})


def rights_in(rule: Object, namespace: str) -> Iterator[Right]:
    verbs, groups, resources, urls, names = (
        rule.get(key) or [] for key in ("verbs", "apiGroups", "resources", "nonResourceURLs", "resourceNames")
    )
    for verb, group, resource, name in itertools.product(verbs, groups, resources, names or [""]):
        yield Right(namespace, verb, group or "", resource, name)
    if not namespace:
        for verb, url in itertools.product(verbs, urls):
            yield Right("", verb, None, url, "")


def rights_by_subject(objects: Objects) -> dict[str, set[Right]]:
    rights: dict[str, set[Right]] = defaultdict(set)
    for binding in objects.values():
        if binding["kind"] not in ("RoleBinding", "ClusterRoleBinding"):
            continue
        namespace, ref = binding["metadata"]["namespace"], binding["roleRef"]
        role = report_name(ref["kind"], namespace if ref["kind"] == "Role" else "", ref["name"])
        granted = {right for rule in rules_of(role, objects) for right in rights_in(rule, namespace)}
        for subject in binding.get("subjects") or []:
            home = (subject.get("namespace") or namespace) if subject["kind"] == "ServiceAccount" else ""
            rights[report_name(subject["kind"], home, subject["name"])] |= granted
    return rights


def subjects_gaining_rights(objects: Objects, *earlier: Objects) -> set[str]:
    """Returns the RBAC subjects that have a right in `objects` that they have in none of the earlier states."""
    held = [rights_by_subject(state) for state in earlier]
    found = set()
    for subject, rights in rights_by_subject(objects).items():
        holders = [subject, "Group system:authenticated"]
        if account := re.fullmatch("ServiceAccount (.*)/.*", subject):
            holders += ["Group system:serviceaccounts", "Group system:serviceaccounts:" + account[1]]
        had = {right for state in held for holder in holders for right in state[holder]}
        if any(not any(old.covers(right) for old in had) for right in rights - had):
            found.add(subject)
    return found


def stored_paths(schema: Object, path: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """Yields every path at which a schema lets a value be stored. "*" is any key, and "**" is anything below."""
    yield path
    if schema.get("x-kubernetes-preserve-unknown-fields"):
        yield (*path, "**")
    children = dict(schema.get("properties") or {})
    for step, keyword in ("[]", "items"), ("*", "additionalProperties"):
        if keyword in schema:
            children[step] = schema[keyword] if isinstance(schema[keyword], dict) else {}
    for step, child in children.items():
        yield from stored_paths(child, (*path, step))


def lost_fields(old: Object, new: Object) -> set[str]:
    """Returns the topmost field paths that the old version of a CRD stores and the new version would prune."""
    before, after = (set(stored_paths(version["schema"]["openAPIV3Schema"])) for version in (old, new))
    lost = set()
    for path in before - after:
        parent = path[:-1]
        is_kept = (*parent, "**") in after or (*parent, "*") in after or path[0] in ("apiVersion", "kind", "metadata")
        if parent in after and not is_kept:
            lost.add(".".join(path).replace(".[]", "[]").replace("**", "*"))
    return lost


def crd_losses(upgrade: Upgrade) -> dict[str, set[str]]:
    """Returns the API versions and the field paths that each CRD loses. CRDs that lose nothing are left out."""
    losses: dict[str, set[str]] = defaultdict(set)
    for name, old, new in upgrade.updated_objects(CRD):
        was, now = ({version["name"]: version for version in crd["spec"]["versions"]} for crd in (old, new))
        stored = next(version for version in now.values() if version["storage"])
        for key, version in was.items():
            if key not in now or version["served"] and not now[key]["served"]:
                losses[name].add(key)
            if key in now:
                losses[name] |= lost_fields(version, now[key])
            is_converted = get_nested(new, "spec", "conversion", "strategy") == "Webhook"
            if version["storage"] and not is_converted:
                losses[name] |= lost_fields(version, stored)
    return {name: lost for name, lost in losses.items() if lost}


def read_verdict(report: Path) -> dict[str, list[str]]:
    """Returns the lines under each heading in the first OPENING_LINES lines of a text report."""
    opening = "".join(report.read_text().splitlines(keepends=True)[:OPENING_LINES])
    sections = re.findall(r"(?m)^(\w+) \(\d+\):\n((?:  .*\n)+)", opening)
    return defaultdict(list, {heading: [line.strip() for line in body.splitlines()] for heading, body in sections})


def first_groups(pattern: str, lines: list[str]) -> set[str]:
    return {match[1].rstrip(":") for line in lines if (match := re.match(pattern, line))}


def reported_subjects(verb: str, lines: list[str]) -> set[str]:
    """Returns the subjects that a report says gain rights. Roles that it lists because they are unbound do not
    count.
    """
    lists = first_groups(rf"([^ ]+ [^ ]+(?:, [^ ]+ [^ ]+)*) {verb} (?:in|cluster-wide)", lines)
    return {name for names in lists for name in names.split(", ") if not re.match("(Cluster)?Role ", name)}


def reported_losses(lines: list[str], expected: dict[str, set[str]]) -> set[str]:
    """Returns "CRD: path" for each loss that a report lists. "and N more" is taken to cover the other expected
    losses.
    """
    found = set()
    for line in lines:
        crd, _, summary = re.sub(r" \([^)]*\)", "", line).partition(": ")
        for listed in re.findall(r"(?:^|; )(?:removes|stops serving) (?!nothing)(?:versions? )?([^;]*)", summary):
            listed, cut = re.subn(r" and \d+ more$", "", listed)
            found |= {f"{crd}: {lost}" for lost in {*listed.split(", "), *(expected.get(crd, []) if cut else [])}}
    return found


def compare_answers(question: str, expected: set[str], reported: set[str]) -> bool:
    print(f"{'ok' if expected == reported else 'DIFFERS'}: {question} ({len(expected)})")
    for name in sorted(expected | reported):
        remark = "not in the report: " if name not in reported else "" if name in expected else "only in the report: "
        print(f"  {remark}{name}")
    return expected == reported


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-n", "--namespace", default="default", help="the release's namespace")
    parser.add_argument("--builtin", type=Path, default="/dev/null", help="the cluster's own roles and bindings")
    for name in "old", "new", "report":
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    upgrade = Upgrade(*(Manifest(path, options.namespace) for path in (options.builtin, options.old, options.new)))
    verdict = read_verdict(options.report)
    losses = crd_losses(upgrade)
    answers = [
        compare_answers(
            "destroyed",
            upgrade.deleted | recreated_objects(upgrade),
            first_groups(r"(?:delete|recreate) (\S+ \S+)", verdict["Destroyed"]),
        ),
        compare_answers("restarted", restarted_workloads(upgrade), first_groups(r"(\S+ \S+)", verdict["Restarted"])),
        compare_answers(
            "gain rights",
            subjects_gaining_rights(upgrade.after, upgrade.before),
            reported_subjects("gains?", verdict["Rights"]),
        ),
        compare_answers(
            "gain rights while a hook runs",
            subjects_gaining_rights(upgrade.during, upgrade.before, upgrade.after),
            reported_subjects("gains? for a time", verdict["Rights"]),
        ),
        compare_answers(
            "lost by CRDs",
            {f"{crd}: {lost}" for crd in losses for lost in losses[crd]},
            reported_losses(verdict["Schemas"], losses),
        ),
    ]
    return 0 if all(answers) else 1


if __name__ == "__main__":
    sys.exit(main())
