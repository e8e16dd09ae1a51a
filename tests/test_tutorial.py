"""The commands in docs/tutorial.md, typed into a shell in order, give the answers shown."""

import asyncio
import json
import os
import re
import shlex
import subprocess

from nightdesk.scripted import call, play
from tests.support.pages import samples
from tests.support.processes import PROGRAM, Install
from tests.support.servers import free_port
from tests.support.waiting import eventually


def propose_a_task(request):
    [department] = re.findall(r"(dept_\w+)\W+name\W+Maintenance", str(request.results[0].content))
    where = {"departmentId": department, "propertyId": request.events[0]["propertyId"]}
    return call("createTask", name="Balance the pool", **where)


async def test_the_tutorial_leads_to_an_approved_task(model, tmp_path):
    model.script = play(call("listDepartments"), propose_a_task)
    init, serve, define_api, *steps = (text for _, text in samples("tutorial.md", "sh"))
    add_property, apply, publish, list_pending, approve = steps
    answers = (json.loads(text) for _, text in samples("tutorial.md", "json"))
    [(_, agent)] = samples("tutorial.md", "toml")
    (tmp_path / "agents.toml").write_text(agent)
    port = free_port()
    filled_in = {":8000": f":{port}"}
    env = {
        "PATH": f"{PROGRAM.parent}{os.pathsep}{os.environ['PATH']}",
        "NIGHTDESK_DATABASE_URL": None,
        "NIGHTDESK_ENCRYPTION_KEY": None,
    }

    async with Install(tmp_path, model_url=model.url, env=env) as install:

        async def run(command):
            script = define_api + command
            for placeholder, value in filled_in.items():
                script = script.replace(placeholder, value)
            where = {"cwd": tmp_path, "env": {k: v for k, v in install.env.items() if v}}
            return await asyncio.to_thread(
                subprocess.check_output, script, shell=True, text=True, **where
            )

        async def ask(command, shown):
            printed = json.dumps(json.loads(await run(command)))
            pattern = re.escape(json.dumps(shown, ensure_ascii=False)).replace("…", r"\w+")
            assert re.fullmatch(pattern, printed), printed
            return json.loads(printed)["data"]

        founded = await install.run(*shlex.split(init)[1:])
        filled_in["nd_..."] = re.search(r"nd_\S+", founded.stdout)[0]
        variable, _, *arguments = shlex.split(serve)
        serving = install.start(
            *arguments, "--port", str(port), port=port, env=dict([variable.split("=")])
        )
        # The two slow starts overlap. Neither needs the other.
        _, applied = await asyncio.gather(serving, run(apply))
        assert applied.endswith("Applied.\n")

        added = await ask(add_property, next(answers))
        filled_in["PROPERTY_ID"] = added["createProperty"]["id"]
        await ask(publish, next(answers))
        waiting = next(answers)
        pending = await eventually(lambda: ask(list_pending, waiting))
        filled_in["ACTION_ID"] = pending["actions"]["nodes"][0]["id"]
        await ask(approve, next(answers))

        task = {"name": "Balance the pool", "department": {"name": "Maintenance"}}
        tasks = "echo '{ tasks { nodes { name department { name } } } }' | api"
        await ask(tasks, {"data": {"tasks": {"nodes": [task]}}})
