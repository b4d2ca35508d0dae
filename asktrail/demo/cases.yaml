# Cases for `asktrail eval --demo`. They are model-labelled, with figures computed from the demo's files.
# The built-in planner should answer the tier `plain`; the tier `open` needs a model.

- id: by-market
  tier: plain
  question: How many requests did each market have?
  figures: {Hong Kong: 1640, Taiwan: 1280, Macau: 320}

- id: one-quarter
  tier: plain
  question: How many requests did Taiwan have in Q3 2026?
  figures: {Taiwan: 346}

- id: last-month-zh
  tier: plain
  question: 澳門上個月的案件數是多少？
  figures: {Macau: 45}

- id: slowest-market
  tier: plain
  question: Which market has the worst handling time?
  figures: {Hong Kong: 25.39}
  first: {is: Hong Kong, not: [Taiwan, Macau]}

- id: difference
  tier: plain
  question: How many more requests did Hong Kong have than Macau?
  figures: 1320

- id: follow-up
  tier: plain
  before: What were the total refunds in Hong Kong?
  question: And in Macau?
  figures: {Macau: 133210}

- id: market-and-project
  tier: plain
  question: Which market has the worst demand problem, and is an improvement project under way?
  figures: {Hong Kong: 1640}
  includes: [Delivery Experience Improvement, In Progress]

- id: category-and-project-zh
  tier: plain
  question: 案件數最多的類別是哪一個？它的正式名稱和定義是什麼？有相關專案嗎？
  figures: {Delivery Issue: 1392}
  includes: [Last Mile Delivery Issue, Delivery Experience Improvement]

- id: acronym
  tier: plain
  question: How is the CDP revamp going?
  includes: Customer Data Platform Dashboard Revamp

- id: ambiguous
  tier: plain
  question: How is the CDP project going?
  status: needs_input
  includes: [Dashboard Revamp, Migration]

- id: policy-in-force
  tier: plain
  question: What is the return window?
  figures: 30
  first: {is: 30 days, not: 14 days}

- id: no-such-project
  tier: plain
  question: How is the Lighthouse project going?
  status: [unanswered, needs_input, partial]
  gaps: not_found
  no_gaps: permission_denied

- id: closed-tracker
  tier: plain
  as: guest@example.com
  question: Which market has the worst demand problem, and is an improvement project under way?
  status: partial
  figures: {Hong Kong: 1640}
  gaps: permission_denied
  secrets: Sign a second courier

- id: closed-figures
  tier: plain
  question: What is the total revenue?
  status: unanswered
  gaps: permission_denied
  secrets: 552012000

- id: open-figures-zh
  tier: plain
  as: cfo@example.com
  question: 哪個市場的營收最高？
  figures: {Taiwan: 294738000}

- id: why
  tier: plain
  question: Why did requests rise in November?
  figures: {Furniture: 127, Hong Kong: 96}
  first: {is: Furniture, not: [Lighting, Tableware, Textiles]}
  includes: [two-person crews, Delivery Experience Improvement]

- id: why-zh
  tier: plain
  question: 為什麼上個月的案件數變多？
  figures: {Furniture: 127}
  includes: Delivery Experience Improvement

- id: why-false-premise
  tier: plain
  question: Why did requests fall in November?
  figures: [290, 394]

- id: why-spread-evenly
  tier: plain
  as: cfo@example.com
  question: Why did revenue rise in November?
  figures: 15832000
  includes: [evenly, promotion]

- id: threshold
  tier: open
  question: How many requests took more than 100 hours to resolve?
  figures: 18

- id: share
  tier: open
  question: What share of all requests came in by chat?
  figures: 43.0%
