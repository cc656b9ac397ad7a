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
