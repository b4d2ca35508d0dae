"""Small exports, and the trackers built on them."""

import csv
import io
import json
from datetime import date
from zoneinfo import ZoneInfo

from config.sources import FilesSettings
from connectors.deadline import Deadline
from connectors.projects.tracker import Trackers
from connectors.sources.files.listing import list_files
from connectors.sources.files.tracker_exports import ExportFiles
from connectors.sources.files.tracker_recognition import form_of
from connectors.text import Glossary

TODAY = date(2030, 3, 20)
HEADER = "Summary,Issue key,Issue id,Issue Type,Status,Resolution,Status Category,Parent,Due date,Labels,Labels"
GARDEN = f"""{HEADER}
Rose Garden Planting,G-1,101,Epic,In Progress,,In Progress,,30/Jun/30 12:00 AM,,
Dig the beds,G-2,102,Story,Done,Done,Done,101,14/Jan/30 12:00 AM,,
Buy compost,G-3,103,Story,In Progress,,In Progress,101,19/Mar/30 12:00 AM,soil,blocked
Lay the path,G-4,104,Task,To Do,,To Do,101,20/Mar/30 12:00 AM,,
Add a fountain,G-5,105,Story,Done,Won't Do,Done,101,01/Feb/30 12:00 AM,,
"""
GARDEN_PROGRESS = (1, 3, ["G-3"], ["G-3"])


def table(*rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def board(*cards, **more):
    names = ["To Do", "Doing", "Almost done", "Done ✅", "Blocked"]
    lists = [{"id": name, "name": name} for name in names] + [{"id": "old", "name": "Doing", "closed": True}]
    cards = [{"id": f"c{n}", "name": f"Card {n}", "idList": "Doing"} | card for n, card in enumerate(cards)]
    return json.dumps({"id": "b", "name": "Orchard", "labelNames": {}, "lists": lists, "cards": cards} | more)


def exports(folder, files, **settings):
    for name, content in files.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    found = [file for file in list_files(folder, folder) if form_of(file)]
    return ExportFiles(
        found, FilesSettings(type="files", path=".", **settings), ZoneInfo("Asia/Tokyo"), folder / ".cache"
    )


def trackers(folder, files, glossary=None, **settings):
    return Trackers({"plans": exports(folder, files, **settings)}, Glossary(glossary or {}), TODAY)


def find(held, name="", about=""):
    return held.find(name, about, Deadline(60))


def progress(held, name):
    [project] = find(held, name).projects
    return project.done, project.total, [it.key for it in project.overdue], [it.key for it in project.blocked]


def work_items(held):
    types, rows, gaps = held.table(Deadline(60))
    return {row[1]: dict(zip(types, row, strict=True)) for row in rows}, gaps
