"""Makes exports, and reads them back with libraries other than those that wrote them."""

import csv
import io

import openpyxl

from asktrail.exports.export import export
from audit.trail.records import Delivery, read
from config.access import identify
from tests.asktrail.review.sites import ANN, ask
from tests.fakes.model import call

ALL_LOANS = {"columns": ["loans.day", "loans.branch", "loans.fine"]}


def exported(workspace, run_id, format="csv", person=ANN, **options):
    return export(workspace, run_id, identify(workspace.settings, person), format, via="test", **options)


def shown_by_model(workspace, model, tool, asker=ANN, **arguments):
    model.script = [call(tool, **arguments), call("answer", parts=[{"show": 1}])]
    return ask(workspace, "List them", asker)


def lines(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def book(content):
    return openpyxl.load_workbook(io.BytesIO(content))


def cells(sheet):
    return [list(row) for row in sheet.iter_rows(values_only=True)]


def exports_on_trail(workspace, run_id):
    return [it for event in workspace.trail.events(run_id) if isinstance(it := read(event), Delivery)]
