from domain.agents.health import AgentHealth, health_of
from domain.agents.records import Agent
from schema.declare import field, shows


@shows(Agent)
class AgentHealthField:
    health: AgentHealth = field(
        "Why nothing is happening, if nothing is.",
        lambda agent, context: context.load(health_of, agent),
    )
