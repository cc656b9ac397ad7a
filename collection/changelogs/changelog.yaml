# What changes for users, in the format of antsibull-changelog. make generate renders it as CHANGELOG.md.
# Keep each release to a page. Its breaking_changes come first there, as "Upgrade steps", so each says what to do.
ancestor: null
releases:
  0.1.0:
    release_date: '2026-12-25'
    changes:
      release_summary: >-
        The first release has the plugins of kubernetes.core on a Go engine, a drop-in for existing playbooks, pruning,
        saved plans, a report callback, and the ``hawser`` command.
  0.2.0:
    release_date: '2026-12-27'
    changes:
      release_summary: >-
        You can preview a whole playbook and apply exactly that. Plans, pruning sets and Helm releases from 0.1.0 still work.
      breaking_changes:
        - Run ``hawser collection install --drop-in`` again, to replace the drop-in of 0.1.0.
        - >-
          Charts render as in Helm 3.19 instead of Helm 4, which affects nulls in values, the order of objects and a post-renderer's
          input. If a task warns that its next upgrade will render differently, check it with ``force: true`` under ``--check --diff``.
        - >-
          ``helm_template`` uses the ``.Capabilities`` of Kubernetes 1.34, unless the chart's ``kubeVersion`` needs a later version.
          Check the output of charts that depend on them.
        - Give whoever runs a Helm task in check mode the rights of the real run, because the server now checks every write.
        - Save a UTF-16 file that has no byte-order mark as UTF-8.
        - Refreshed OIDC tokens are now saved in the kubeconfig. Set ``persist_config`` to ``false`` to prevent that.
        - >-
          A credential plugin now runs once for a playbook. If your playbook switches identity outside the kubeconfig and the
          cloud's login files, set ``HAWSER_CREDENTIAL_CACHE=off``.
      major_changes:
        - >-
          ``hawser playbook diff`` previews a playbook and saves its plan, and ``hawser playbook apply`` runs it under that plan.
          The ``plan`` callback does the same for AWX.
        - In check mode, modules that write see what earlier tasks would have written. ``HAWSER_PREVIEW`` controls this.
        - Reports open with a summary of what is destroyed and what restarts, and can be an HTML page.
      minor_changes:
        - >-
          ``hawser collection check`` finds the tasks that behave differently from kubernetes.core, and ``hawser collection status``
          says which collection Ansible uses. community.okd, kubevirt.core and ansible-lint work with the drop-in.
        - >-
          Helm gains the module ``helm_rollback``, and the options ``history``, ``recover_pending_after``, ``upgrade_crds``,
          ``drift: fail``, ``drift_ignore``, ``wait_for_jobs`` and ``cleanup_on_fail``.
        - Other new options are ``wait_for``, ``subresource``, ``plan_ignore_fields``, ``copy_timeout`` and ``load_restrictor``.
        - Errors end with kubernetes.core's wording, so ``until`` and ``failed_when`` still match. A long wait says what it is waiting for.
        - More kinds of kubeconfig work, including those with ``gcp`` and ``azure`` tokens.
      security_fixes:
        - >-
          Secrets are also masked in warnings, failed results, parser errors and copies in other objects. A failed Helm task no
          longer prints the release's values, and no error quotes a proxy's password.
        - >-
          ``api_key`` no longer drops the kubeconfig's ``as``, which made tasks run with the token's own rights.
      bugfixes:
        - >-
          Pruning, ``recreate`` and ``atomic`` no longer delete PersistentVolumeClaims through their owners, objects that
          another release has taken over, or objects that existed before a failed upgrade.
        - Two concurrent runs on the same set or release can no longer both succeed while one undoes the other.
        - A gateway's own 404 or 200 is no longer mistaken for the cluster's answer, and a failed run is no longer reported as unchanged.
        - An object that is written right after its CRD has gained a field keeps that field.
        - Waits ignore an outdated status, and an interrupted Helm uninstall is finished by the next run.
  0.3.0:
    release_date: '2026-12-30'
    changes:
      release_summary: >-
        More playbooks can be previewed unedited, plans are stricter, and a whole run can be undone.
      breaking_changes:
        - >-
          Give a task that only reads, or whose file does not matter, ``changed_when: false``. ``playbook diff`` now exits 1 if it
          skips a task that could matter, or if a file would change.
        - >-
          A playbook's preview no longer makes real writes for Hawser's modules, file tasks or cluster commands with
          ``check_mode: false``. Move a write that must be real to an earlier playbook. If a script needs a previewed file, name the
          file in its command. Give a ``k8s_exec`` that only reads ``changed_when: false`` too.
        - >-
          A playbook with random values or dates is previewed twice, so tasks with ``check_mode: false`` and password prompts repeat.
          A preview no longer saves the ``password`` lookup's file; if a script needs it, run the lookup in a separate playbook.
        - >-
          Plan and apply with the same ``--limit`` and ``--tags``, and move tasks that follow a failure into ``rescue``.
          A task that the preview did not reach now fails, unless the report lists it.
        - >-
          Plans from earlier releases still open. Make a new plan if it replaces a hook that holds data, or is a plan of manifests
          whose deletions take other objects along.
        - If you parse a report's counts, expect them to include ``no_log`` tasks, whose deletions are now named.
        - Move hand edits of a release's custom objects into its values, because an upgrade now undoes them.
        - >-
          Helm now deletes the objects that a failed operation left behind. Annotate those that must stay with
          ``helm.sh/resource-policy=keep``.
        - Helm's ``wait`` now needs one new pod to be ready. Omit it for a release whose pods cannot start yet.
        - A signal now rolls back an ``atomic`` run. Send a second signal to stop at once.
      major_changes:
        - >-
          ``playbook apply --history`` records a run under a lock, ``playbook history`` lists the runs, and ``playbook undo`` or
          ``--undo-on-failure`` takes them back.
        - Previews cover file tasks, ``kubectl``, ``oc`` and ``helm`` commands, random passwords and dates.
        - >-
          ``--staged`` approves a playbook in parts, and ``--read-only`` previews without the right to write.
        - The report says who gains rights, what a CRD loses, what is newly exposed, and all that a deletion takes along.
        - After a failure, ``playbook apply`` lists which writes were made, which were not, and which are in doubt.
        - Helm leaves mounted claims, CRDs that move to ``crds/``, and objects that become hooks in place.
      minor_changes:
        - There is a tutorial, a ``helm_test`` module, ``recreate`` for Helm, and support for ansible-core 2.22.
        - A failed hook's error includes its log. Releases with removed APIs can be upgraded and uninstalled.
        - A preview no longer waits for an unreachable webhook after the run has changed or deleted a webhook.
        - Another writer's edit of unrelated fields no longer invalidates a plan.
      security_fixes:
        - Reports and plans no longer expose copies of a Secret's value, or what a ``no_log`` task wrote.
        - Passwords and private keys are masked in any object.
        - Check mode sends no writes to aggregated APIs, which may ignore ``dryRun``.
      bugfixes:
        - Dropping ``replicas`` no longer resets an autoscaled workload.
        - After a move to server-side apply, a dropped key is removed or named in a warning.
        - Helm notices a rotated password that a chart looks up.
