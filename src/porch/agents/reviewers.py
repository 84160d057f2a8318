"""Gets the opinions of one round: from the panel, and from stand-ins for those at a usage limit."""

from typing import NamedTuple

from porch import process
from porch.agents import launch, review_launches
from porch.agents.fallback import Availability
from porch.engine import events
from porch.errors import PorchError
from porch.harness import launcher, registry
from porch.harness.base import Agent
from porch.harness.transcript import Reply
from porch.project.guard import Guarded
from porch.review.verdict import did_not_run, read_cut_short, read_opinion
from porch.status.reviews import Opinion
from porch.status.usage import Usage


class Review(NamedTuple):
    opinion: Opinion
    reply: str = ""


class Reviewers:
    def __init__(self, guarded: Guarded, builder: Agent | None, prompt: str, quorum: int) -> None:
        self._guarded = guarded
        self._project = guarded.project
        self._builder = builder
        self._prompt = prompt
        self._quorum = quorum
        self._availability = Availability(guarded.project, guarded.state.status)
        self._names: list[str] = []
        self.spent: list[events.Spent] = []
        """What the launches have used that the record does not have yet."""
        self.reviews: dict[str, Review] = {}
        """By harness. One that was at its limit keeps its entry, with any findings that it gave."""

    def ask(self, names: list[str], author: str | None) -> None:
        """Ask these at once, each in a fresh conversation. `author` is the work's harness."""
        self._names = names
        self._ask_all(author)
        if self._is_short_for_a_limit():
            for name in self._availability.doubt_old_notes():
                self.reviews.pop(name, None)
            self._ask_all(author)

    def parking(self) -> events.Blocked | None:
        """Return the event that parks the project, if it should wait for a reviewer's reset.

        Without `porch.fallback` it does not: the gate is asked, with a warning.
        """
        if self._project.workspace.config.porch.fallback and self._is_short_for_a_limit():
            return self._availability.parking()
        return None

    def _ask_all(self, author: str | None) -> None:
        unasked = [name for name in self._names if name not in self.reviews]
        reviews = process.in_parallel(self._ask_member, unasked)
        self.reviews.update(zip(unasked, reviews, strict=True))

        fallback = self._project.workspace.config.porch.fallback
        self._fill_vacancies([name for name in fallback if name != author])
        # Another model is likelier to see the author's mistakes, so the author comes last.
        if author in fallback and self._is_short_for_a_limit():
            self._fill_vacancies([author])

    def _fill_vacancies(self, names: list[str]) -> None:
        while True:
            pairs = self._pair_with_vacancies(names)
            if not pairs:
                return
            for review in process.in_parallel(self._ask_stand_in, pairs):
                self.reviews[review.opinion.model] = review

    def _pair_with_vacancies(self, names: list[str]) -> list[tuple[Agent, str]]:
        vacancies = self._vacancies()
        pairs = []
        for name in dict.fromkeys(names):
            if not vacancies or name in self.reviews:
                continue
            agent = self._availability.stand_in(name)
            if agent:
                pairs.append((agent, vacancies.pop(0)))
        return pairs

    def _vacancies(self) -> list[str]:
        """The panel's members that are at a limit, and whose place nobody has taken."""
        filled = set()
        for name, review in self.reviews.items():
            if not self._availability.is_out(name):
                filled.add(review.opinion.replaces)
        limited = [name for name in self._names if self._availability.is_out(name)]
        return [name for name in limited if name not in filled]

    def _is_short_for_a_limit(self) -> bool:
        """Whether the round lacks its quorum, and could have had it but for usage limits."""
        verdicts = sum(review.opinion.verdict != "DID_NOT_RUN" for review in self.reviews.values())
        return verdicts < self._quorum <= verdicts + len(self._vacancies())

    def _ask_member(self, name: str) -> Review:
        project = self._project
        try:
            if self._builder and self._builder.name == name:
                agent = self._builder  # With the user's own flags.
            else:
                agent = registry.named(name, project.workspace.config)
            registry.require(agent, project.location.root)
        except PorchError as error:
            return Review(did_not_run(name, error.message))
        return self._ask(agent, is_stand_in=False)

    def _ask_stand_in(self, pair: tuple[Agent, str]) -> Review:
        agent, member = pair
        notice = f"{member} is at its usage limit; {agent.name} reviews in its place."
        self._project.say("warning", notice)
        review = self._ask(agent, is_stand_in=True)
        review.opinion.replaces = member
        return review

    def _ask(self, agent: Agent, *, is_stand_in: bool) -> Review:
        project, state = self._project, self._guarded.state
        folder = review_launches.folder_for(project, state, agent.name)
        job = launch.job_for(project, state, "reviewer", folder)
        reply = launcher.finished_reply(agent, job)
        if reply and not review_launches.is_counted(state, folder):
            self.spent.append(events.Spent(agent.name, launch.usage_of(reply)))

        # An earlier run's reply stands, but what kept the CLI from working then may be over.
        if reply is None or (reply.fault and reply.fault.kind != "crash"):
            limit = self._availability.limit_of(agent.name)
            if limit:
                return Review(did_not_run(agent.name, limit.reason))
            review_launches.note_launch(state, folder, agent.name)
            reply, usage = self._launch(agent, job)
            self.spent.append(events.Spent(agent.name, usage))
            self._availability.learn(agent, reply.fault, is_stand_in=is_stand_in)
        return Review(_opinion_in(agent, reply), reply.text)

    def _launch(self, agent: Agent, job: launcher.AgentJob) -> tuple[Reply, Usage]:
        reply, usage = launch.run_agent(self._guarded, agent, job, self._prompt)
        for delay in launch.RETRY_SECONDS[:2]:
            if reply.fault is None or reply.fault.kind != "passing":
                break
            launch.pause_before_retry(self._project, delay)
            reply, more = launch.run_agent(self._guarded, agent, job, self._prompt)
            usage += more
        return reply, usage


def _opinion_in(agent: Agent, reply: Reply) -> Opinion:
    if reply.fault is None:
        opinion = read_opinion(agent.name, reply.text)
    else:
        reason = reply.fault.message[:200]
        if reply.fault.kind == "login":
            reason += f" {agent.harness.login_remedy}"
        opinion = read_cut_short(agent.name, reason, reply.text)
    opinion.model_id = reply.model
    return opinion
