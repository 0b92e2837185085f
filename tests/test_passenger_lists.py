import pytest

import hoistway
from hoistway import Arrival, InputError

STOPS = [{"name": name, "position": 4 * n} for n, name in enumerate(["-1", "G", "1", "Café"])]
CLEAN = "time,origin,destination,weight\n0,G,Café,62.5\n95,-1,1,80\n1200.5,1,G,75\n"
RIDERS = [Arrival(0, "G", "Café", 62.5), Arrival(95, "-1", "1", 80), Arrival(1200.5, "1", "G", 75)]


@pytest.fixture
def scenario(tmp_path):
    def scenario(content, top=None, **traffic):
        (tmp_path / "list.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return {"building": {"stops": STOPS}, "traffic": [{"file": tmp_path / "list.csv"} | traffic]} | (top or {})

    return scenario


def read(scenario):
    return list(hoistway.sources_of(scenario)["list"])


def timed(*times):
    header, *rows = CLEAN.splitlines()
    return "\n".join([header, *(time + row[row.index(",") :] for time, row in zip(times, rows, strict=True))])


SAME = {
    **{encoding: CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"'),
    "title": "sep=,\nLift survey, from Monday\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "extra column": "".join(f"x,{line},\n" for line in CLEAN.splitlines()),
    "case and spacing": CLEAN.upper().replace(",", " , "),
    "usual headings": CLEAN.replace("time,origin,destination,weight", "Arrival Time (s),From,To floor,Weight (kg)"),
    "unsorted": "weight,destination,origin,time\n75,G,1,1200.5\n62.5,Café,G,0\n80,1,-1,95",
    "missing weight": CLEAN.replace(",75", ""),
    "spreadsheet numbers": CLEAN.replace(",1,", ",1.0,").replace("-1", "\N{MINUS SIGN}1").replace("80", "80 kg"),
    "elapsed": timed("0:00:00", "0:01:35", "20:00.5"),
    "minutes first": timed("00:00", "01:35", "20:00.5").replace("time", "Time (mm:ss)"),
    "milliseconds": timed("0", "95000", "1200500").replace("time", "time_ms"),
}


@pytest.mark.parametrize("form", SAME)
def test_a_list_as_people_save_it(scenario, form):
    assert read(scenario(SAME[form])) == RIDERS


@pytest.mark.parametrize(
    "times",
    [
        ("23:50", "23:51:35", "24:10:00.5"),
        ("2025/11/1 23:50:00", "2025/11/1 23:51:35", "2025/11/2 0:10:00.5"),
        ("2025-11-01T23:50:00+01:00", "2025-11-01T22:51:35Z", "2025-11-02T00:10:00.5+01:00"),
        ("31.10.2025 23:50", "31.10.2025 23:51:35", "01.11.2025 00:10:00.5"),
        ("10/31/2025 11:50 PM", "10/31/2025 11:51:35 PM", "11/1/2025 12:10:00.5 AM"),
    ],
)
def test_times_of_day_count_from_the_start(scenario, times):
    assert read(scenario(timed(*times), {"start": "23:50"})) == RIDERS


def test_a_date_column_is_not_ignored(scenario):
    text = "Date,Time,From,To\n2025-11-02,00:01,G,1\n2025-11-01,00:02,G,1\n"
    assert [rider.time for rider in read(scenario(text))] == [120, 86_460]


def test_the_scenario_can_say_which_column_is_which(scenario):
    rows = CLEAN.split("\n", 1)[1]
    assert read(scenario(rows, columns=["time", "origin", "destination", "weight"])) == RIDERS
    assert (
        read(scenario("Zeit,Von,To,Masse\n" + rows, columns={"time": "Zeit", "origin": 2, "weight": "masse"})) == RIDERS
    )


def test_pounds_classes_and_the_decimal_mark(scenario):
    text = "time\tfrom\tto\tWeight (lb)\ttype\n1,200\tG\t1\t100\tStaff\n2\tG\t1\t100\t staff\n3\tG\t1\t100\t\n"
    riders = read(scenario(text, decimal=","))
    assert [(r.time, r.weight, r.rider_class) for r in riders] == [
        (time, pytest.approx(45.359237), kind) for time, kind in [(1.2, "Staff"), (2, "Staff"), (3, "default")]
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("PK\3\4", "save it as CSV"),
        (timed("0830", "0845", "0900"), "looks like a time of day"),
        ("0,G,1\n", 'columns = ["time", "origin", "destination"]'),
        ("time,origin,goal\n0,G,1\n", "line 1: the header 'time,origin,goal' has no destination column"),
        ("time,from,to,to\n0,G,1,1\n", "line 1: columns 3 and 4 could both be destination"),
        ("Title\n\n" + CLEAN.replace("95,-1", "\n95,7"), "line 6, column 2 (origin): unknown stop '7'"),
        (CLEAN.replace("95", "soon"), "line 3, column 1 (time): 'soon' is not a number"),
        (CLEAN.replace("95", "-95"), "line 3, column 1 (time): must be from 0 to"),
        (CLEAN.replace("95", "nan"), "line 3, column 1 (time)"),
        (CLEAN.replace("95", ""), "line 3, column 1 (time): the cell is empty"),
        (CLEAN.replace("80", "0"), "line 3, column 4 (weight): must be more than 0"),
        (CLEAN.replace("80", "inf"), "line 3, column 4 (weight)"),
        (CLEAN.replace("80", "80,5"), "line 3: has 5 cells where 4 were expected"),
        (CLEAN.replace("95,-1,1,80", "95,-1"), "line 3, column 3 (destination): the cell is empty"),
        (CLEAN.replace("95", '"95'), "unmatched quote"),
        (CLEAN.replace("weight", "weight (stone)"), "unknown unit 'stone'"),
        (timed("0", "95", '"1,200"'), "line 4, column 1 (time): '1,200' could be 1.2 or 1200"),
        (timed("1/2/2025 8:00", "1/2/2025 8:01", "1/3/2025 8:00"), "could be day-first or month-first"),
        (timed("45982.583819", "45982.584514", "45983.375"), "looks like a spreadsheet's count of days"),
        (timed("0.354167", "0.354861", "0.375"), "looks like a spreadsheet's count of days"),
        (timed("8:00", "8:61", "9:00"), "line 3, column 1 (time): '8:61' is not a time"),
    ],
)
def test_a_bad_list_names_file_line_and_cause(scenario, content, message):
    with pytest.raises(InputError, match=r"list\.csv: ") as caught:
        read(scenario(content))
    assert message in str(caught.value)


def test_nobody_is_left_out_silently(scenario):
    result = hoistway.run(scenario(CLEAN.replace("weight", "wieght"), {"duration": 100}))
    assert result.counts.arrived == 2
    assert "'wieght'" in result.notices[0]
    assert "1 of 3 riders arrive after duration ends" in result.notices[1]
    with pytest.raises(InputError, match="the first at 08:00; set start"):
        read(scenario(timed("8:00", "8:10", "8:20"), {"duration": "1h"}))
    with pytest.raises(InputError, match=r"line 2, column 1 \(time\): '7:59' is before the start, 08:00"):
        read(scenario(timed("7:59", "8:10", "8:20"), {"start": "8:00"}))
