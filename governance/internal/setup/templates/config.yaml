# yaml-language-server: $schema=schemas/config.schema.json
version: 1

# supervised asks before every change, cautious before destructive and outward
# ones, autonomous before outward ones only.
autonomy: cautious

# observe records and warns where enforce refuses.
mode: enforce
