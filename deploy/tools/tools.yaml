# The gateway reloads this file when it changes. `gateway check FILE` tests it first.
#
# tools:
#   - name: disk_usage
#     description: Show how much space a directory takes.
#     parameters:
#       path: { type: string }
#     command: [du, -sh, "{{path}}"]
#     readOnly: true
tools: []
