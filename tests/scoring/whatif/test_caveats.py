from scoring.whatif.caveats import Caveats


def test_an_outage_is_not_hidden_by_an_earlier_note_and_counts_make_no_new_one():
    notes = ["Own scored 0 on 1 node: no label.", "Own scored 0 on 1,200 nodes: no label.", "Own could not be read."]
    caveats = Caveats()
    for note in notes:
        caveats.add(Caveats(["Own"], [note]))
    assert (caveats.plugins, caveats.notes) == (["Own"], [notes[0], notes[2]])
