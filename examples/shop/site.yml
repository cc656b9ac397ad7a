# An ordinary kubernetes.core playbook. Nothing in it knows about Hawser.
- name: Deploy the shop
  hosts: localhost
  gather_facts: false
  vars:
    price: 1 euro
    release: "1.0"
    pin: "1234"
    greeting: hello
  tasks:
    - name: Apply the manifests
      kubernetes.core.k8s:
        template: shop.yml.j2
        apply: true

    - name: Install the greeter chart
      kubernetes.core.helm:
        name: greeter
        namespace: shop
        chart_ref: "{{ playbook_dir }}/greeter"
        values:
          greeting: "{{ greeting }}"

    - name: Make a folder for the poster
      ansible.builtin.tempfile:
        state: directory
      register: scratch

    - name: Write the poster
      ansible.builtin.template:
        src: poster.txt.j2
        dest: "{{ scratch.path }}/poster.txt"
        mode: "0644"

    - name: Hang the poster with kubectl
      ansible.builtin.shell:
        cmd: kubectl create configmap poster --from-file=poster.txt --dry-run=client -o yaml | kubectl apply -n shop -f -
        chdir: "{{ scratch.path }}"

    - name: Remove the folder
      ansible.builtin.file:
        path: "{{ scratch.path }}"
        state: absent
