version: 1
tenant: {setting: app.tenant_id}
views:
  - name: agent.customers
    description: Customers.
    key: [id]
