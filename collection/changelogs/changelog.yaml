# What changes for users, in the format of antsibull-changelog. make generate renders it as CHANGELOG.md.
ancestor: null
releases:
  0.1.0:
    release_date: '2026-12-25'
    changes:
      release_summary: >-
        The first release: the plugins of kubernetes.core on a Go engine, a drop-in for existing playbooks, pruning,
        saved plans, a report callback, and the ``hawser`` command.
  0.2.0:
    release_date: '2026-12-27'
    changes:
      release_summary: >-
        A preview and a plan of a whole playbook, fewer ways to print a secret or to report ``ok`` wrongly, and more of what kubernetes.core accepts. Plans,
        sets, applied shapes and Helm releases made by 0.1.0 still open.
      major_changes:
        - >-
          Reports open with a verdict: whether the run ended, what is destroyed and what goes with it, what restarts,
          releases, hooks, drift and warnings. A repeated edit is shown once, and ``-o html`` gives one page.
        - >-
          ``hawser playbook diff`` previews a whole playbook and saves its plan, and ``hawser playbook apply`` runs it
          under that plan. The ``plan`` callback does the same for AWX.
        - >-
          In a ``--check`` run, modules that write see what earlier tasks would have written. ``HAWSER_PREVIEW=all``
          extends that to reads, and ``off`` turns it off.
      minor_changes:
        - >-
          A credential plugin runs once for a playbook, unless ``HAWSER_CREDENTIAL_CACHE=off``. The items of a loop
          share one engine and connection.
        - >-
          helm - a chart is found without parsing its repository's whole index.
        - >-
          Long lists, large maps and long files are merged and compared in about linear time.
        - >-
          helm_rollback - a new module. ``helm_info`` takes ``history``.
        - >-
          helm - ``recover_pending_after``, ``upgrade_crds``, ``drift: fail`` and ``drift_ignore``. Drift names its
          fields and who changed them, and a warning names CRDs that differ from the chart's.
        - >-
          k8s, k8s_info - ``wait_for`` waits for a JSONPath. ``k8s`` takes ``subresource``, and a ``TokenRequest``.
        - >-
          The ``kustomize`` lookup takes ``load_restrictor``, and ``-k`` takes ``--load-restrictor``.
        - >-
          A task that waits says what for, and why.
        - >-
          Diffs compare a file line by line also with trailing spaces, CRLF, emoji or one line of JSON, and name the
          paths that change inside a Secret's file.
        - >-
          Modules that write take ``plan_ignore_fields``.
        - >-
          helm - ``wait_for_jobs`` and ``cleanup_on_fail``, as in kubernetes.core 6.6.0. Objects of one kind are
          updated at once.
        - >-
          drop-in - community.okd, kubevirt.core, your own modules, action plugins that run a module by name, and
          ansible-lint work. Run ``hawser collection install`` again to replace the drop-in of 0.1.0.
        - >-
          drop-in - it claims version 6.6.0 of kubernetes.core.
        - >-
          ``hawser collection check`` names the tasks that meet a difference from kubernetes.core, and ``hawser
          collection status`` says which kubernetes.core Ansible uses.
        - >-
          The installer warns of a kubernetes.core in any ``collections/`` folder below the current one, and names the
          project's modules that need a real copy.
        - >-
          A release of ansible-core that lacks a private name gets a public way, or a message with the fix. The garbage
          collector of Ansible's main process is left alone.
        - >-
          credentials - kubeconfigs work with a ``gcp`` or ``azure`` token, ``interactiveMode: Always``, a plugin that
          answers in ``v1alpha1`` or whose files are beside the kubeconfig, a ``socks5h`` proxy, a name listed twice, a
          number where text belongs, or a broken entry that is not in use.
        - >-
          credentials - a refreshed OIDC token is saved in the kubeconfig unless ``persist_config`` is ``false``, and
          parallel tasks refresh it once.
        - >-
          credentials - errors about a missing kubeconfig or context, TLS, authentication and connection end with the
          phrases of kubernetes.core, for ``until`` and ``failed_when``.
        - >-
          A refusal's ``msg`` ends with its status code and reason, such as ``404`` and ``NotFound``, and a failure's with
          the phrase of kubernetes.core. So do ``error.msg`` under ``continue_on_error`` and a lookup's error.
        - >-
          k8s_cp - ``copy_timeout``, as in kubernetes.core 6.6.0. Without it, a copy to a pod fails after 300 seconds with no
          progress. A container needs no ``sh``.
        - k8s_exec, k8s_cp, k8s_drain - a refused command or eviction returns ``status`` and ``reason``.
        - credentials - when a server does not speak TLS, the error says to write ``http://``.
        - helm modules - with only ``host`` and ``api_key``, the default kubeconfig's certificate authority counts.
        - >-
          helm modules - ``stderr`` opens with Helm 3's error, and ``msg`` ends with it, for ``until`` and ``failed_when``.
        - helm modules - a registry on localhost needs no ``plain_http``, and a values file may have unknown tags.
        - helm - a warning names ``force`` when an unchanged chart asks for new pods on every deploy.
        - k8s - two manifests joined without ``---`` get a warning that names that cause.
        - helm modules - a values file whose later documents Helm 3 would ignore gets a warning, and ``collection check`` names it.
      breaking_changes:
        - >-
          helm_template - ``.Capabilities`` are those of Kubernetes 1.34, as in Helm 3.19, unless the chart's ``kubeVersion``
          needs a later one.
        - >-
          helm, helm_template, helm_info - nulls in a chart's values, the order of objects and the input of an executable
          post-renderer are as in Helm 3.19, not Helm 4. An unchanged release stays ``ok``, with a warning if its next
          upgrade will render it differently.
        - >-
          A UTF-16 file needs a byte-order mark, which Windows tools write. Without one, the error says to save the file
          as UTF-8.
      security_fixes:
        - >-
          Secrets are also masked in admission warnings, under a misspelt ``stringData``, in failed results of every
          module, and where another object holds a copy or the password of a URL.
        - >-
          A secret is also masked where a template has escaped it for a URL, indented it anew or put it in a login's base64.
          Helm values that hold a private key, a bearer token or a chat's webhook count as secrets under any key.
          JSON web tokens, such as a service account's, are masked wherever they stand.
        - helm - a failed task no longer prints the release's values.
        - credentials - an error no longer quotes the password in a kubeconfig's ``proxy-url``.
        - credentials - ``api_key`` no longer drops the kubeconfig's ``as``, which ran tasks with the token's own rights.
        - Errors in the YAML of values files, charts and kustomizations no longer quote a value.
      bugfixes:
        - >-
          k8s, helm - an object that is written right after its CRD has gained a field no longer loses that field.
        - >-
          k8s - a definition can switch to another alternative, such as a Deployment's ``Recreate`` strategy, in every
          mode.
        - >-
          report - a run that failed or was interrupted no longer reads as having no changes, and a task that ``until``
          repeats is counted once.
        - >-
          Check mode fails on an invalid object in a namespace that does not exist yet.
        - >-
          helm, helm_template - ``update_repo_cache`` in check mode no longer writes Helm's cache.
        - k8s - on OpenShift, ``Template`` means the resource that can be read, and a ``ProjectRequest`` can be run twice.
        - helm - ``atomic`` no longer deletes an object that was there before the run, such as one that it adopted.
        - helm - an object that another release has taken over is not deleted, nor is a namespace or CRD that holds what stays.
        - "helm - ``drift: correct`` no longer undoes an upgrade that runs at the same time."
        - helm - the diff says when a hook deletes an object of its name, and a warning names an object that is being deleted.
        - k8s_cp - a signal ends a copy also when the server does not answer or the container has stopped reading.
        - A gateway's own 200 is not taken for a successful write.
        - Waits heed an ``observedGeneration`` that is text, as in Argo Rollouts.
        - An error no longer says ``"" is invalid``.
        - helm - ``force`` accepts a chart with a stray field.
        - helm - ``create_namespace`` works for a user who may not create the namespace that exists.
        - helm - ``reuse_values`` alone no longer upgrades a release that holds a large integer.
        - >-
          k8s - ``recreate`` takes no claims or other dependants with it, keeps the fields that a patch does not name,
          and is finished after a signal.
        - >-
          k8s - pruning spares what owns a claim, what holds or owns something that stays, and what a Helm release has taken over.
          Manifests joined without ``---`` are not pruned by.
        - >-
          Two runs of one set, or two upgrades or uninstalls of one release, never both succeed while one undoes the other.
        - >-
          A saved plan never recreates what it showed as an update.
        - >-
          A 404 from a gateway or a stale path prefix is an error, not an empty cluster.
        - >-
          helm - a passing fault on any write is absorbed. An API that is down stays in ``.Capabilities``. A suspended
          hook Job is waited for.
        - >-
          helm - an uninstall that fails or is interrupted keeps its record, and the next run finishes it. It names
          what it leaves.
        - >-
          helm - a preview fails where Pod Security, a quota or rights would refuse the real run, so it needs the
          rights of that run.
        - >-
          Waits heed each condition's ``observedGeneration``, end on kinds with no status subresource, ignore the
          previous rollout's deadline, last until a scale-down's pods have gone, and know ClusterOperators.
        - >-
          ``hawser apply`` asks on the terminal when its output is redirected, and outlasts a closed pipe. Ctrl-C ends
          a wait for standard input.
        - >-
          An action group's default that a module does not take is ignored.
        - >-
          A module works under another name that a collection redirects to it.
        - >-
          ``ansible-galaxy collection verify --offline`` works on what the installer writes.
        - >-
          Tasks on managed hosts work under Mitogen.
        - >-
          An unknown subcommand, such as ``hawser collection nonsense``, exits 2.
        - k8s - ``apply`` removes a dropped block even if a webhook defaulted a field in it.
        - >-
          k8s - dropping ``serviceAccountName``, or setting it to ``null``, removes it. Its old name,
          ``serviceAccount``, brought it back.
        - k8s - a manifest with escaped emoji on more than 1,000 lines is read.
  0.3.0:
    release_date: '2026-12-30'
    changes:
      release_summary: >-
        A run keeps one journal, and its report, plan and exit code come from that. A plan binds hosts, tasks and all
        that a deletion takes with it. Plans made by 0.1.0 and 0.2.0 still open.
      major_changes:
        - >-
          A report's verdict says where the run applies, who gains and loses which rights, which fields a CRD loses, what is
          newly exposed, which images new workloads run, and why a task failed. It lists a restart only where pods are replaced.
        - >-
          Each hunk of a diff has its field's path, and a changed RBAC rule is shown whole. CRDs come last, and text and
          Markdown give their summary. The HTML page keeps its filters in its address, and marks what a search finds.
        - >-
          Random passwords, the date, temporary names and the random output of the ``helm`` command can be planned with no edit.
          Such a playbook is previewed twice, and the report says which fields are known only when applied and which of them
          replace a live value.
        - >-
          ``--staged`` plans and applies a playbook in stages, where a task needs what only an operator or a skipped task gives.
          ``apply`` then exits 3 while more remains.
        - >-
          ``--read-only`` and ``HAWSER_READ_ONLY`` preview with reads alone, so a pull request needs no right to write. The
          documented jobs for GitHub, GitLab and AWX use that.
        - >-
          Reads in a playbook's preview find the pods of a new workload, a bound claim and a load balancer's address. They are
          marked as assumed.
        - >-
          A playbook's preview runs ``template``, ``copy``, ``git`` and other file tasks into a private shadow, which later
          tasks read. The user's files do not change.
        - >-
          ``kubectl``, ``oc`` and ``helm`` in ``command`` and ``shell`` tasks are previewed, planned and guarded. So are
          ``community.okd.k8s``, ``kubevirt.core.kubevirt_vm`` and ``operator_sdk.util.k8s_status``.
        - >-
          A preview names all that a write destroys: dependants at any depth and of any kind, the claims of a
          scale-down, and hooks that hold data. The guard refuses a write that would destroy more.
        - >-
          After a failure, a signal or a full disk, ``hawser playbook apply`` lists the writes that were made, those
          that are in doubt and those that were not made.
        - >-
          A ``rescue`` can put an object or a release back as it was when the run began.
        - >-
          helm - an upgrade ends where the chart says. It merges as ``k8s`` does, and removes the keys and objects that
          failed revisions added.
        - >-
          helm - an upgrade or an uninstall leaves, and names, a claim that is still mounted, a CRD that moves to
          ``crds/``, an object that becomes a hook, and every object with the ``keep`` policy.
      minor_changes:
        - >-
          A playbook's preview sends the GET of a ``uri`` task whose answer the playbook reads.
        - >-
          A plan binds only the fields that its writes change, so another writer's edit of other fields does not void
          it. Nor does a finalizer between a deletion and a creation, or an applier with other rights than the planner.
        - >-
          ansible-core 2.22 is supported.
        - >-
          The size of a plan no longer slows each task down.
        - >-
          ``hawser collection check`` prints each difference once, with the tasks that meet it below.
        - >-
          The JSON report gains ``where``, ``failures``, ``stageEnd``, ``assumedObjects``, ``incomplete``, ``mayRun``, ``files`` and a
          task's ``place`` and ``message``. Its ``verdict`` gains ``rights``, ``schemas``, ``exposure`` and ``newWorkloads``, a change gains
          ``cluster``, ``schema``, ``exposure`` and ``paths``, and ``takes`` gains ``objects`` and ``unseenOutside``.
        - >-
          helm_test - a new module, which runs a release's tests and returns their outcomes and logs.
        - >-
          helm, helm_rollback - ``recreate`` gets past an immutable field. A failed hook's error ends with its log, and
          ``hook-output-log-policy`` works.
        - >-
          helm - a release whose stored manifest has a kind or a version that is no longer served can be upgraded and
          uninstalled.
        - >-
          helm - the drift check of a large release takes one list for each kind.
      breaking_changes:
        - >-
          A playbook that draws on chance or the clock is previewed twice, so its tasks with ``check_mode: false`` run once
          more, and it asks for passwords again. In a preview, the ``password`` lookup no longer writes its real file; the real
          run does. If a script needs that file after ``diff`` alone, run the lookup in a playbook of its own.
        - >-
          Under ``hawser playbook`` and the ``plan`` callback, Hawser's tasks with ``check_mode: false`` are previewed
          and guarded like the others. If a later task of the preview needs such a write to be real, move it to a
          playbook that runs first. Give a ``k8s_exec`` that only reads ``changed_when: false`` as well.
        - >-
          In a playbook's preview, a file task with ``check_mode: false`` writes into the shadow, and a command with it that
          writes to a cluster is previewed or skipped. If a script needs such a file, name the file in its command. Move
          a write that must be real to a playbook that runs first.
        - >-
          ``hawser playbook diff`` exits 1 if a task that could matter was not previewed, such as a skipped script, or
          if a file would change. Give a task that only reads, or whose file does not matter, ``changed_when: false``.
        - >-
          Under a plan, an unguarded task that the preview did not reach on its host fails before it starts, unless the
          report lists it. Move a task that follows a failure into a ``rescue`` block, and plan with the same
          ``--limit`` and ``--tags`` as you apply.
        - >-
          A plan of manifests from an earlier release is refused if one of its deletions takes other objects with it,
          and a playbook's plan if it replaces a hook that holds data. They did not record that. Make a new plan.
        - >-
          The counts of a report include ``no_log`` tasks, and the deletions of those are named.
        - >-
          helm - an upgrade now undoes a hand edit of a custom object, as it does for other kinds, and an upgrade, a
          rollback or an uninstall deletes the objects that a failed operation has left. Put such an edit into the
          values, and give an object that is to stay the annotation ``helm.sh/resource-policy=keep``.
        - >-
          helm - ``wait`` lasts until a Deployment or a DaemonSet has one new pod ready, also where ``maxUnavailable``
          allows none. Leave out ``wait`` for a release whose pods cannot start yet.
        - >-
          helm - a signal during an ``atomic`` run now rolls it back. Send a second signal to end at once.
      security_fixes:
        - >-
          A report and a plan could hold the copy of a Secret's value that an earlier task had made, or what a
          ``no_log`` task had written. They are now masked at the end, with all that the run has met.
        - >-
          A value under a name such as ``DB_PASSWORD``, a URL's password and a private key are masked in any object.
        - >-
          Check mode sends no write to an aggregated API, whose server may ignore ``dryRun``. Those changes are predicted.
      bugfixes:
        - >-
          A preview checks an object of a new CRD as the server does, also its list keys, sets, name and labels.
        - >-
          The LimitRange or Pod Security of the context's namespace no longer fails the preview of a new namespace, or shows in
          it.
        - >-
          The guard no longer refuses a second server-side apply to an object that the same run has created.
        - >-
          ``continue_on_error`` no longer hides a refusal of the guard.
        - >-
          A planned write is used once, and a plan that is applied again makes no second ``generate_name`` object.
        - >-
          When ``hawser playbook apply`` is killed, its playbook starts no more writes.
        - >-
          A report no longer says that a Job's pods go with it when the server leaves them.
        - >-
          Pruning and ``recreate`` also spare an object that owns a claim through other objects.
        - >-
          A write that timed out is in doubt, even if it had not landed when it was read back.
        - >-
          A 429 during discovery is retried, and no longer makes a kind look unserved.
        - >-
          k8s, helm - dropping ``replicas`` from a workload that an autoscaler scales no longer takes it to one replica.
        - >-
          k8s, helm - after a move to server-side apply, a dropped key goes or is named, and a named port can take a new
          number.
        - >-
          k8s, helm - a server-side apply that empties a mapping or a keyed list of a custom object leaves it empty.
          It used to fail, or to store null.
        - >-
          k8s - a preview no longer shows ``ok`` for a server-side apply that undoes what an earlier task has written.
        - >-
          helm - a rotated password that a chart looks up and puts beside a random value is an upgrade, or a warning.
        - >-
          helm - nothing is written, not even a CRD under ``upgrade_crds``, before the new revision has been rendered.
        - >-
          helm - a quota's 409 and a registry's 429 or 503 are retried, and a download that stalls times out.
        - >-
          helm - a repository's ``caFile`` and client certificate serve its charts on other hosts. An index may name an
          OCI registry, downloader plugins get the task's TLS files, and a dependency update finds the repositories that
          Helm 3 does.
