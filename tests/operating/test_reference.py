"""The reference pages are current, and the samples in docs/api.md do what the page says."""

import asyncio
import json
import os
import re
import subprocess

import graphql

from schema.roots import build_schema
from tests.support.marks import one_database
from tests.support.pages import samples
from tests.support.reference import generated_files


def test_generated_files_are_current():
    stale = [path.name for path, text in generated_files().items() if path.read_text() != text]
    assert stale == [], "Run `make docs`."


def test_every_type_field_and_argument_has_a_description():
    described = {}
    for name, kind in graphql.build_schema(build_schema().as_str()).type_map.items():
        if not name.startswith("__"):
            described[name] = kind
            for field_name, field in getattr(kind, "fields", {}).items():
                described[f"{name}.{field_name}"] = field
                for argument, each in getattr(field, "args", {}).items():
                    described[f"{name}.{field_name}({argument})"] = each
    assert len(described) > 1000
    assert [name for name, each in described.items() if not each.description] == []


@one_database
async def test_the_samples_in_the_api_guide_give_the_answers_shown(api):
    blocks = samples("api.md")
    assert len(blocks) >= 12
    for (language, sample), (_, shown) in zip(blocks[::2], blocks[1::2], strict=True):
        if language == "sh":
            env = {"PATH": os.environ["PATH"], "URL": api.url, "KEY": api.key}
            printed = await asyncio.to_thread(subprocess.check_output, sample, shell=True, env=env)
            answers = [json.loads(printed)]
        elif sample.startswith("subscription"):
            async with api.subscribe(sample) as stream:
                updates = await stream.until("SYNCED")
            answers = [{"data": {"pendingActions": each}} for each in updates]
        else:
            answers = [await api.raw(sample)]
        expected = "".join(_compact(json.loads(each)) for each in re.split(r"\n(?=\{)", shown))
        pattern = re.escape(expected).replace("…", '[^"]*')
        assert re.fullmatch(pattern, "".join(map(_compact, answers))), (sample, answers)


def _compact(value):
    return json.dumps(value, sort_keys=True, ensure_ascii=False)
