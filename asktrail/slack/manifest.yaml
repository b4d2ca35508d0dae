# Paste this into "Create New App > From a manifest" at api.slack.com/apps. docs/operating/slack.md has the other steps.
display_information:
  name: Asktrail
  description: Answers business questions from your spreadsheets, documents and trackers, and shows how it knows
features:
  bot_user:
    display_name: Asktrail
    always_online: false
  app_home:
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - chat:write
      - files:write  # long results, as CSV
      - im:write  # answers that a channel may not see
      - users:read  # who is a guest
      - users:read.email  # who is asking
      # - usergroups:read  # only if `groups` lists Slack user groups
      # Which channels are shared with another organisation, and which one has a given name.
      - channels:read
      - groups:read
      - mpim:read
      # Follow-ups, and looking for a post whose reply was lost.
      - channels:history
      - groups:history
      - im:history
      - mpim:history
settings:
  socket_mode_enabled: true
  interactivity:
    is_enabled: true
  event_subscriptions:
    bot_events: [app_mention, message.channels, message.groups, message.im, message.mpim]
