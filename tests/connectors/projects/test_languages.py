"""Jira exports made in other interface languages."""

from datetime import date
from typing import get_args

import pytest
import yaml

from connectors.projects import vocabulary
from connectors.projects.model import Category
from connectors.projects.statuses import category_of, says_blocked
from connectors.sources.jira.exports.layout import FIELDS
from tests.connectors.projects.samples import GARDEN_PROGRESS, find, progress, table, trackers, work_items
from tests.connectors.sources.contract import project, running

# Headers; then epic, story, done, under way, blocked, to do and won't do; then the 19th of March and of December.
LANGUAGES = {
    "zh-TW": (
        "摘要,工作項目金鑰,工作項目 ID,工作類型,狀態,解決方案,父系,到期日,優先順序,自訂欄位 (Story Points)",
        "大型工作,故事,完成,進行中,受阻,待辦事項,不會執行",
        "19/三月/30 12:00 上午|19/十二月/30 3:00 下午",
    ),
    "zh-CN": (
        "概要,问题关键字,问题ID,问题类型,状态,解决结果,父级,到期日,优先级,自定义字段(故事点)",
        "长篇故事,故事,完成,处理中,阻塞,待办,不予处理",
        "19/3月/30 12:00 上午|19/12月/30 3:00 下午",
    ),
    "ja": (
        "要約,課題キー,課題 ID,課題タイプ,ステータス,解決状況,親,期限,優先度,カスタムフィールド (Story Points)",
        "エピック,ストーリー,完了,進行中,ブロック中,作業前,対応しない",
        "2030/03/19 0:00|19/12月/30 午後 3:00",
    ),
    "ko": (
        "요약,이슈 키,이슈 ID,이슈 유형,상태,해결,상위 항목,기한,우선 순위,사용자정의 필드 (Story Points)",
        "에픽,스토리,완료,진행 중,차단됨,해야 할 일,하지 않음",
        "19/3월/30 12:00 오전|2030년 12월 19일 오후 3:00",
    ),
    "es": (
        "Resumen,Clave de incidencia,ID de la incidencia,Tipo de Incidencia,Estado,Resolución,Principal,"
        "Fecha de vencimiento,Prioridad,Campo personalizado (Story Points)",
        "Épica,Historia,Finalizada,En curso,Bloqueada,Tareas por hacer,No se hará",
        "19/mar/30 12:00 a. m.|19/dic/30 3:00 p. m.",
    ),
    "fr": (
        "Résumé,Clé de ticket,ID de ticket,Type de ticket,État,Résolution,Parent,Date d’échéance,Priorité,"
        "Champs personnalisés (Story point estimate)",
        "Epic,Story,Terminé(e),En cours,Bloqué,A faire,Ne sera pas fait",
        "19/mars/30 12:00 AM|19/déc./30 3:00 PM",
    ),
    "de": (
        "Zusammenfassung,Vorgangsschlüssel,Vorgangs-ID,Vorgangstyp,Status,Lösung,Übergeordnet,Fälligkeitsdatum,"
        "Priorität,Benutzerdefinierte Felder (Story Points)",
        "Epic,Aufgabe,Fertig,In Arbeit,Blockiert,Zu erledigen,Wird nicht gemacht",
        "19/Mär/30 12:00 AM|19/Dez/30 3:00 nachm.",
    ),
    "pt": (
        "Resumo,Chave da item,ID da item,Tipo de item,Status,Resolução,Pai,Data limite,Prioridade,"
        "Campo personalizado (Story Points)",
        "Épico,História,Concluído,Em andamento,Bloqueado,Tarefas pendentes,Não será feito",
        "19 de março de 2030|19/dez/30 3:00 PM",
    ),
    "it": (
        "Riepilogo,Chiave ticket,ID ticket,Tipo di ticket,Stato,Risoluzione,Principale,Data di scadenza,Priorità,"
        "Campo personalizzato (Story Points)",
        "Epic,Storia,Completata,In corso,Bloccato,Da completare,Duplicato",
        "19/mar/30 12:00 AM|19/dic/30 3:00 PM",
    ),
    "nl": (
        "Samenvatting,Issuecode,Issue-ID,Issuetype,Status,Oplossing,Bovenliggend,Vervaldatum,Prioriteit,"
        "Aangepast veld (Story Points)",
        "Epic,Taak,Gereed,Actief,Geblokkeerd,Nog doen,Wordt niet gedaan",
        "19/mrt./30 12:00 AM|19/dec./30 3:00 PM",
    ),
}
POLISH = (
    "Podsumowanie,Klucz zgłoszenia,Identyfikator zgłoszenia,Typ zgłoszenia,Stan,Rozwiązanie,Nadrzędny,Termin,Waga,X",
    "Epik,Zadanie,Gotowe,W toku,Zablokowane,Do zrobienia,Odrzucone",
    "19/mar/30 12:00 AM|19/gru/30 3:00 PM",
)


def export(header, words, dates):
    epic, story, done, under_way, blocked, to_do, wont_do = words.split(",")
    march, december = dates.split("|")
    return table(
        header.split(","),
        ["Rose Garden Planting", "G-1", 10001, epic, under_way, "", "", december, "", ""],
        ["Dig the beds", "G-2", 10002, story, done, done, 10001, march, "P1", "3.0"],
        ["Buy compost", "G-3", 10003, story, blocked, "", 10001, march, "", ""],
        ["Lay the path", "G-4", 10004, story, to_do, "", 10001, december, "", ""],
        ["Add a fountain", "G-5", 10005, story, done, wont_do, 10001, march, "", ""],
    )


SPANISH = export(*LANGUAGES["es"])


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_language_gives_the_same_project(tmp_path, language):
    held = trackers(tmp_path, {"export.csv": export(*LANGUAGES[language])})
    items, gaps = work_items(held)
    assert (progress(held, "rose garden"), gaps) == (GARDEN_PROGRESS, [])
    assert [it["category"] for it in items.values()] == ["in_progress", "done", "in_progress", "to_do", "cancelled"]
    assert (items["G-1"]["due"], items["G-2"]["priority"], items["G-2"]["points"]) == (date(2030, 12, 19), "P1", 3)


@pytest.mark.parametrize(("language", "encoding"), [("de", "cp1252"), ("ja", "cp932"), ("ko", "cp949")])
def test_legacy_encodings(tmp_path, language, encoding):
    files = {"export.csv": export(*LANGUAGES[language]).encode(encoding)}
    assert progress(trackers(tmp_path, files, encoding=encoding), "G-1") == GARDEN_PROGRESS
    assert "`encoding`" in find(trackers(tmp_path, files), "G-1").gaps[0].detail


def test_a_word_for_unresolved_does_not_finish_an_issue(tmp_path):
    text = export(*LANGUAGES["de"]).replace("Zu erledigen,", "Beim Kunden,Nicht erledigt")
    assert progress(trackers(tmp_path, {"export.csv": text}), "G-1") == GARDEN_PROGRESS


def test_ids_and_parents_under_unknown_headers_are_known_by_their_cells(tmp_path):
    text = SPANISH.replace("Principal", "Superior").replace("ID de la incidencia", "Identificador")
    held = trackers(tmp_path, {"export.csv": text})
    assert (progress(held, "G-1"), work_items(held)[1]) == (GARDEN_PROGRESS, [])


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (SPANISH.replace("Fecha de vencimiento", "Plazo"), "'Plazo' may hold due dates"),
        (SPANISH.replace("Principal", "Superior").replace(",10001,19", ",G-4,19"), "'Superior' may hold parents"),
        (SPANISH.replace("Finalizada,Finalizada", "Entregada,").replace("No se hará", ""), "'Entregada'"),
        (export(*POLISH), "looks like a Jira export"),
        ("Eksport\n\n" + export(*POLISH).replace(",", ";"), "looks like a Jira export"),
        (export(*POLISH).encode("cp1250"), "`encoding`"),
    ],
    ids=range(6),
)
def test_what_is_not_understood_is_a_gap_that_names_the_file(tmp_path, text, reason):
    gap, *_ = find(trackers(tmp_path, {"export.csv": text}), "rose garden").gaps
    assert (gap.item, reason in gap.detail) == ("export.csv", True)


@pytest.mark.parametrize(
    "text",
    [
        "Invoice,Amount,Issued,Status\nINV-101,12500,14/Aug/26 9:30 AM,Open\nINV-102,18000,15/Aug/26 9:30 AM,Done\n",
        "Invoice no,Invoice id,Summary,Status\nINV-101,10001,Seeds,Open\nINV-102,10002,Pots,Closed\n",
        "Clave,Resumen,Estado,Tipo de incidencia\nINC-101,Fuga,Abierta,Agua\nINC-102,Corte,Cerrada,Luz\n",
        "Schlüssel,Zusammenfassung,Status,Betrag\nRE-101,Samen,Offen,30\n",
        "Issue key,Hours,Sprint,Logged\nG-1,2,S1,14/Aug/26 9:30 AM\nG-1,3,S1,15/Aug/26 9:30 AM\n",
    ],
    ids=range(5),
)
def test_a_business_file_with_codes_is_no_export(tmp_path, text):
    assert work_items(trackers(tmp_path, {"list.csv": text})) == ({}, [])


def office(folder, text, **settings):
    (folder / "data").mkdir()
    (folder / "data" / "export.csv").write_text(text, "utf-8")
    sources = {"plans": {"type": "files", "path": "data"}}
    (folder / "asktrail.yaml").write_text(yaml.safe_dump({"sources": sources, **settings}))
    with running(folder, "ben@example.com") as run:
        return set(run.catalog.tables)


@pytest.mark.parametrize(
    ("text", "tables"),
    [
        (SPANISH, {"export", "work_items"}),
        (export(*LANGUAGES["zh-TW"]).replace("工作項目 ID", "編號"), {"export", "work_items"}),
        (export(*LANGUAGES["zh-CN"]), {"work_items"}),
        (export(*POLISH), {"export"}),
    ],
    ids=range(4),
)
def test_a_translated_export_is_still_a_table(tmp_path, text, tables):
    assert office(tmp_path, text) == tables


@pytest.mark.parametrize("ruled", ["export", "its_former_name"])
def test_a_table_rule_is_not_bypassed_through_the_tracker(tmp_path, ruled):
    assert office(tmp_path, SPANISH, tables={ruled: {"readers": ["ann@example.com"]}}) == set()
    assert project(tmp_path, "G-1", "ben@example.com").data is None


def test_no_word_has_two_meanings():
    for category in get_args(Category):
        assert {category_of(word) for word in vocabulary.names("statuses", category, True)} == {category}
    for language in vocabulary.languages():
        among = ("core", "en", language, "zh")
        names = [name for field in FIELDS for name in vocabulary.names("headers", field, True, among)]
        assert len(names) == len(set(names)), language
    assert {entry.count(",") for entry in vocabulary.entries("dates", "months")} == {11}


def test_unblocked_is_not_blocked():
    assert not says_blocked(
        "Desbloqueado", "no bloqueada", "Débloqué", "nicht blockiert", "Sbloccato", "ブロックチェーン"
    )
