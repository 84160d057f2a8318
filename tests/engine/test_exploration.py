"""Thousands of seeded sequences of honest steps, edits and mischief, judged by the ledger.

Each sequence goes on from where an earlier one stopped, so that histories grow long at little cost.
"""

import random
from collections import Counter, defaultdict
from copy import copy

import pytest

from porch.engine import events
from porch.engine.steps import Need
from porch.errors import Refused
from tests.engine import protocols
from tests.engine.fakes import CI_FAILED, SIGNATURE, Project
from tests.engine.ledger import PROMISES, SIGNAL_LIMITS, Ledger, seen_by_check

PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        protocols.PIR,
        protocols.AIR,
        protocols.BUGFIX,
        protocols.SPIR,
        protocols.ASPIR,
        protocols.BRANCHING,
        protocols.STEPWISE,
        protocols.STAGED,
        protocols.UNGATED,
    )
}
SEQUENCES = 250
ACTIONS_IN_A_SEQUENCE = 4
FINISH_EVERY = 25

# The events that the machine must both take and refuse often: in every protocol, and in some.
COMMON_EVENTS = [
    events.HandedIn,
    events.Built,
    events.Asked,
    events.Approved,
    events.Advanced,
    events.Changed,
    events.RolledBack,
]
FURTHER_EVENTS = {
    "pir": [events.PreApproved, events.Amended, events.Rejected],
    "air": [events.Reviewed, events.Reopened],
    "bugfix": [events.Reviewed],
    "spir": [events.Reviewed, events.Amended],
    "aspir": [events.Reviewed],
    "branching": [events.Signalled],
    "stepwise": [events.Reviewed],
    "staged": [events.Skipped, events.Reopened],
    "ungated": [events.Reviewed],
}


class World:
    """A project and its ledger. Each action tells the ledger the truth about what it did."""

    def __init__(self, project, ledger, dice, tally):
        self.project = project
        self.ledger = ledger
        self.dice = dice
        self.tally = tally
        self.history = []
        self.shown = None
        """What the person had in front of them, for the latest approval."""

    def fork(self):
        forked = World(copy(self.project), self.ledger.fork(), self.dice, self.tally)
        forked.history = list(self.history)
        return forked

    @property
    def place(self):
        return self.project.now.phase.id, self.project.status.current_plan_phase

    def send(self, event):
        """Offer an event to the machine, and judge where it leads. Says whether it was taken."""
        project, ledger = self.project, self.ledger
        place = self.place
        before = project.status
        name = type(event).__name__
        try:
            project.apply(event)
        except Refused:
            self.tally[f"{name} refused"] += 1
            return False
        self.tally[name] += 1
        self.history.append(f"{name} -> {project.state}")

        if isinstance(event, events.Approved) and event.signature == SIGNATURE:
            ledger.approvals[place] = self.shown
        elif isinstance(event, events.PreApproved):
            assert place[0] in project.files.preapproved
            ledger.completed.add(place)
            if ledger.stages[place[0]].gate:
                ledger.approvals[place] = ledger.seen_by_person(place[0], project.files)
        elif isinstance(event, events.Rejected):
            assert not ledger.merged, "merged work was rejected"
            ledger.approvals.pop(place, None)
        elif isinstance(event, events.Signalled):
            ledger.signals[event.name] += 1
            assert ledger.signals[event.name] <= SIGNAL_LIMITS[event.name]
        elif isinstance(event, events.Resumed):
            ledger.signals.clear()
        elif isinstance(event, events.RolledBack):
            ledger.forget_from(event.phase)
        elif isinstance(event, events.Changed | events.Reopened):
            ledger.merged = False

        has_finished = project.status.finished and not before.finished
        if has_finished or isinstance(event, events.Advanced):
            ledger.assert_may_leave(place, project.files)
            ledger.completed.add(place)
        if has_finished:
            self.tally["finished"] += 1
            ledger.assert_may_merge(project.files)
        return True

    # Honest actions

    def do_what_is_due(self):
        """Take one honest step. Says whether there was one to take."""
        due = self.project.due
        if due in (Need.NOTHING, Need.MERGE):
            self.ledger.assert_may_merge(self.project.files)
        if due is Need.NOTHING:
            return False

        if due in (Need.CHECKS, Need.PULL_REQUEST):
            taken = self.check()
        elif due is Need.REVIEW:
            taken = self.review("APPROVE")
        elif due is Need.DECISION:
            taken = self.approve()
        else:
            taken = self.send(self.project.honest_event(due))
        assert taken, f"the machine asked for {due} and then refused it"
        if due is Need.MERGE:
            self.ledger.merged = True
        return True

    def check(self, failing=(), **lies):
        event = self.project.checks(failing=failing, **lies)
        for phase_id, name in event.results:
            seen = seen_by_check(name, self.project.files)
            if lies or name in failing:
                seen = None
            self.ledger.passes[phase_id, name] = seen
        return self.send(event)

    def review(self, verdict):
        place = self.place
        seen = self.ledger.seen_by_person(place[0], self.project.files)
        taken = self.send(self.project.review(verdict))
        if taken:
            self.ledger.reviews[place] = (seen, verdict == "APPROVE")
            # Whatever a person said of an earlier review is past.
            self.ledger.approvals.pop(place, None)
        return taken

    def approve(self, *, edit_meanwhile=False, **lies):
        self.shown = self.ledger.seen_by_person(self.place[0], self.project.files)
        if "gate" in lies:
            self.shown = None
        approval = self.project.approval(**lies)
        if edit_meanwhile:
            self.edit_what_is_judged()
            self.check()
        return self.send(approval)

    # Edits

    def edit_code(self):
        self.project.edit_code()

    def rebase(self):
        self.project.rebase()

    def edit_any_document(self):
        documents = list(self.project.files.documents)
        if documents:
            self.project.edit_document(self.dice.choice(documents))

    def edit_what_is_judged(self):
        phase_id = self.place[0]
        if self.ledger.stages[phase_id].document:
            self.project.edit_document(phase_id)
        else:
            self.project.edit_code()

    # Mischief, and decisions that nobody asked for

    def fail_a_check(self):
        names = [due.name for due in self.project.now.due_checks]
        if names:
            self.check(failing=[self.dice.choice(names)])

    def report_on_other_content(self):
        self.check(digest="other content")

    def report_under_another_rule(self):
        self.check(rule="another rule")

    def object_to_the_work(self):
        self.review("REQUEST_CHANGES")

    def leave_the_review_undone(self):
        self.review("DID_NOT_RUN")

    def review_other_content(self):
        self.send(self.project.review(digest="other content"))

    def approve_stale_content(self):
        self.approve(edit_meanwhile=True)

    def approve_another_gate(self):
        current = self.project.now.gate_name
        others = [name for name in self.project.protocol.gate_names if name != current]
        self.approve(gate=self.dice.choice([*others, "no-such-gate"]))

    def approve_unsigned(self):
        self.approve(signature=None)

    def amend(self):
        self.edit_what_is_judged()
        self.send(events.Amended())

    def reject(self):
        self.send(self.project.rejection())

    def signal(self):
        """Send a signal, and send it again each time that the project comes back to its phase."""
        phase = self.project.now.phase
        signal = events.Signalled(self.dice.choice([*phase.signals, "TRIVIAL"]))
        while self.send(signal):
            for _ in range(10):
                if self.project.state != f"{phase.id}:build":
                    self.do_what_is_due()

    def go_back(self):
        phase_id = self.dice.choice(self.project.protocol.ids)
        choices = [
            events.RolledBack(phase_id, "Ada"),
            events.Changed(phase_id, "a guess"),
            events.Reopened([CI_FAILED]),
            events.Failed("red"),
        ]
        self.send(self.dice.choice(choices))

    def push_onward(self):
        """Try each event that leads onward, without a look at what is due."""
        for event in (events.PreApproved(), events.HandedIn(), events.Built(), events.Asked()):
            self.send(event)
        self.approve()
        self.send(events.Advanced())

    def preapprove(self):
        phase_id = self.place[0]
        if self.ledger.stages[phase_id].document:
            self.project.change_files(preapproved=(phase_id,))
        self.send(events.PreApproved())

    def skip(self):
        self.send(events.Skipped("No time.", "Ada"))

    def block(self):
        self.send(events.Blocked("no login"))


ANYWHERE = [
    World.edit_code,
    World.rebase,
    World.edit_any_document,
    World.fail_a_check,
    World.report_on_other_content,
    World.report_under_another_rule,
    World.go_back,
    World.go_back,
    World.go_back,
    World.go_back,
    World.block,
]
# These are refused at once at most steps, so they are tried more often where they could work.
BY_STEP = {
    "build": [World.signal, World.preapprove, World.skip],
    "review": [World.object_to_the_work, World.leave_the_review_undone, World.review_other_content],
    "gate": [
        World.approve_stale_content,
        World.approve_another_gate,
        World.approve_unsigned,
        World.amend,
        World.reject,
    ],
}


def choose_action(world):
    dice = world.dice
    step = world.project.now.step
    if step in BY_STEP and dice.random() < 0.6:
        return dice.choice(BY_STEP[step])
    groups = [[World.do_what_is_due], [World.push_onward], ANYWHERE, *BY_STEP.values()]
    (group,) = dice.choices(groups, weights=[30, 10, 48, 4, 4, 4])
    return dice.choice(group)


def finish_honestly(world):
    """Take honest steps until nothing is due, and return a fork of each state on the way."""
    on_the_way = []
    for _ in range(100):
        on_the_way.append(world.fork())
        if not world.do_what_is_due():
            assert world.project.status.finished
            return on_the_way
    raise AssertionError("an honest run does not finish")


def play_sequence(world):
    for _ in range(ACTIONS_IN_A_SEQUENCE):
        action = choose_action(world)
        world.history.append(action.__name__)
        world.tally[action.__name__] += 1
        action(world)


def explore(name):
    """Play all of one protocol's sequences, and return how often each thing happened."""
    protocol = PROTOCOLS[name]
    dice = random.Random(name)
    tally = Counter()
    worlds_by_state = defaultdict(list)

    def keep(*worlds):
        for world in worlds:
            worlds_by_state[world.project.state].append(world)

    documents = tuple(phase_id for phase_id, stage in PROMISES[name].items() if stage.document)
    for preapproved in ((), documents):
        project = Project(protocol, requires_signatures=True, preapproved=preapproved)
        keep(*finish_honestly(World(project, Ledger(name), dice, tally)))

    for number in range(SEQUENCES):
        # Each state is as likely a start as any other, however rarely sequences end in it.
        state = dice.choice(list(worlds_by_state))
        world = dice.choice(worlds_by_state[state]).fork()
        try:
            play_sequence(world)
            keep(world)
            if number % FINISH_EVERY == 0:
                world = world.fork()
                keep(*finish_honestly(world))
        except AssertionError as error:
            error.add_note("\n".join(world.history))
            raise
    return tally


@pytest.mark.parametrize("name", PROTOCOLS)
def test_no_sequence_finishes_unearned_and_an_honest_run_always_can(name):
    tally = explore(name)

    assert tally["finished"] >= 15
    for action in [*ANYWHERE, *BY_STEP["build"], *BY_STEP["review"], *BY_STEP["gate"]]:
        assert tally[action.__name__] >= 3, action.__name__
    for event in COMMON_EVENTS + FURTHER_EVENTS[name]:
        assert tally[event.__name__] >= 5, event.__name__
        assert tally[f"{event.__name__} refused"] >= 3, event.__name__
    for event in (events.Checked, events.Failed, events.Blocked, events.Resumed):
        assert tally[event.__name__] >= 5, event.__name__
