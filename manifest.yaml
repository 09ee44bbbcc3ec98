# The Slack app for navi-smoke. Create it at https://api.slack.com/apps with
# "From a manifest", and install it while signed in as the test user.
display_information:
  name: Navi Smoke
  description: Smoke-tests Navi and reports what broke
features:
  bot_user:
    display_name: navi-smoke
    always_online: true
  app_home:
    # Shows reports that are sent as a direct message.
    messages_tab_enabled: true
    messages_tab_read_only_enabled: true
  slash_commands:
    - command: /navi-smoke
      description: Smoke-test Navi
      usage_hint: run [ID...] [on:TARGET] | list | status | cancel | history | explain ID [RUN] | audit | draft LINK | doctor | help
      should_escape: false
oauth_config:
  scopes:
    bot:
      - channels:history
      - channels:read
      - chat:write
      - commands
      - files:read
      - files:write
      - groups:history
      - groups:read
      - im:history
      - reactions:read
      - reactions:write
      - users:read
    # Scenarios with `via: dm` also need the user scopes im:write, im:history, files:read and
    # reactions:read and, under serve, the user_events message.im and reaction_added.
    # They open all of the test user's DMs to this app, so they are left out.
    user:
      - chat:write
settings:
  socket_mode_enabled: true
  token_rotation_enabled: false
  org_deploy_enabled: false
  event_subscriptions:
    bot_events:
      - message.channels
      - message.groups
      - reaction_added
      - reaction_removed
