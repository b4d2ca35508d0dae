# Lantern & Loom, a fictional homeware retailer. Every figure and document here is made up.
timezone: Asia/Taipei
default_asker: analyst@example.com  # try --as cfo@example.com, or --as guest@example.com, who is in no group

groups:
  planning: [analyst@example.com, cfo@example.com]
  finance: [cfo@example.com]
auditors: [finance]
stewards: [planning]

sources:
  support: {type: files, path: support, description: Customer requests from the support desk, public: true}
  wiki: {type: files, path: wiki, description: "Guides, policies and review notes", public: true}
  tracker: {type: files, path: tracker, description: Projects and their work items, readers: [planning], contact: "#pmo"}
  finance: {type: files, path: finance, description: Monthly results, readers: [finance], contact: "#finance"}

tables:
  requests: {description: One row per customer request, time: created}
  monthly_results: {description: One row per market and month in NT$, time: month}

metrics:
  request_count:
    table: requests
    sql: count(*)
    description: Number of customer requests
    synonyms: [demand, requests, 需求, 需求量, 案件數]
    worse: higher
  resolution_time:
    table: requests
    sql: avg(hours_to_resolve)
    description: Average hours from a request to its resolution
    synonyms: [time to resolve, handling time, 處理時間, 平均處理時間]
    worse: higher
    unit: hours
  refund_total:
    table: requests
    sql: sum(refund_amount)
    description: Money refunded to customers
    synonyms: [refunds, 退款, 退款總額]
    worse: higher
    unit: NT$
  revenue:
    table: monthly_results
    sql: sum(net_sales)
    description: Sales after returns and discounts
    synonyms: [sales, turnover, 營收, 營業額]
    worse: lower
    unit: NT$

glossary:
  market: [市場]
  category: [類別, 分類]
  channel: [管道, 渠道]
  status: [狀態]
  department: [部門]
  hours_to_resolve: [處理時數]
  refund_amount: [退款金額]
  Hong Kong: [HK, 香港]
  Taiwan: [台灣, 臺灣]
  Macau: [Macao, 澳門]
  Delivery Issue: [配送問題]
  Return or Exchange: [退換貨]
  Product Question: [商品諮詢]
  Payment Failure: [付款失敗]
  Account Access: [帳號登入]
  Chat: [線上客服]
  Email: [電子郵件]
  Phone: [電話]
  Store: [門市]
  Furniture: [家具]
  Lighting: [燈具]
  Tableware: [餐具]
  Textiles: [家飾布]
  Resolved: [已解決]
  Open: [未結案]
  Escalated: [已轉呈]
  returns policy: [退貨政策]
  revamp: [改版]
  migration: [遷移, 搬遷]
