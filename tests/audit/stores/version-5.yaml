# The schedules whose findings version-5.db holds, as settings of tests.workspaces.library.
schedules:
  by_branch: &quiet
    {cron: "0 9 * * MON", as: boss@example.com, when: changed, to: [{file: out/by_branch.json}], question: Borrowing by branch}
  two_months:
    {<<: *quiet, to: [{file: out/two_months.json}], question: "How did borrowing change from February to March?"}
  busiest_day: {<<: *quiet, to: [{file: out/busiest_day.json}], question: "Which day had the most borrowing?"}
  project: {<<: *quiet, to: [{file: out/project.json}], question: "What is the status of Quiet Shelf Renewal?"}
  term: {<<: *quiet, to: [{file: out/term.json}], question: "What does RCS stand for?"}
  fixed:
    cron: "0 9 * * MON"
    as: boss@example.com
    when: changed
    to: [{file: out/fixed.json}]
    sql: select branch, avg(fine) as mean from loans group by 1
