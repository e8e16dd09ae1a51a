import json
from argparse import Namespace

from domain.access.founding import Founding, found_organization
from domain.access.links import sign_in_link
from nightdesk.runtime import open_runtime
from nightdesk.settings import Settings


async def run(options: Namespace) -> None:
    founding = Founding.parse(
        {
            "name": options.name,
            "email": options.email,
            "timezone": options.timezone,
            "temperatureUnit": options.temperature_unit.upper(),
        }
    )
    async with open_runtime(Settings.load()) as runtime:
        owner, api_key = await found_organization(runtime.desk, founding)
        assert owner.member_id
        link = await sign_in_link(runtime.desk, owner.organization_id, owner.member_id)
    if options.json:
        print(
            json.dumps(
                {"organizationId": owner.organization_id, "apiKey": api_key, "signInLink": link}
            )
        )
    else:
        print(f"Created {founding.name} ({owner.organization_id}).")
        print(f"The owner's API key, shown this once: {api_key}")
        print(f"Start `nightdesk serve`, then sign in with this one-time link: {link}")
