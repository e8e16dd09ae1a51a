"""Code generators on the exported schema."""

import json
import shutil
import subprocess

import pytest

SCALARS = dict.fromkeys(["Date", "DateTime", "Decimal"], "string") | {
    "JSON": "unknown",
    "Long": "number",
}
TYPED = """
import type { InboxSubscription } from "./types.js";
export const kind: InboxSubscription["pendingActions"]["kind"] = "PROPOSED";
// @ts-expect-error
export const wrong: InboxSubscription["pendingActions"]["kind"] = "GUESSED";
"""
RELAY = """
graphql`query appQuery { ...appInbox }`;
graphql`fragment appInbox on Query @refetchable(queryName: "InboxPageQuery")
  @argumentDefinitions(first: {type: "Int", defaultValue: 20}, after: {type: "String"}) {
  actions(first: $first, after: $after) @connection(key: "app_actions") {
    edges { node { ...appAction } }
  }
}`;
graphql`fragment appAction on Action @refetchable(queryName: "ActionQuery") { toolName createdAt }`;
graphql`mutation appMutation($input: ApproveActionInput!) {
  approveAction(input: $input) { ...appAction }
}`;
graphql`subscription appSubscription { pendingActions { kind action { ...appAction } } }`;
"""


@pytest.fixture
def folder(node_project):
    """Inside the project, so that Node finds its packages."""
    scratch = node_project / "generated"
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir()
    shutil.copy(node_project / "schema.graphql", scratch)
    return scratch


def run(folder, program, *arguments):
    path = folder.parent / "node_modules" / ".bin" / program
    done = subprocess.run([path, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_code_generator_gives_types_that_compile_beside_the_dashboard(folder):
    config = {
        "schema": "schema.graphql",
        "documents": "../dashboard.ts",
        "config": {"strictScalars": True, "scalars": SCALARS},
        "generates": {"types.ts": {"plugins": ["typescript-operations"]}},
    }
    (folder / "codegen.json").write_text(json.dumps(config))
    (folder / "typed.ts").write_text(TYPED)
    run(folder, "graphql-codegen", "--config", "codegen.json")
    options = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "--types", "node"]
    run(folder, "tsc", *options, "typed.ts", "../dashboard.ts")


def test_the_relay_compiler_accepts_connections_and_refetching(folder):
    config = {"src": ".", "schema": "schema.graphql", "language": "typescript"}
    (folder / "relay.config.json").write_text(json.dumps(config))
    (folder / "app.ts").write_text(RELAY)
    run(folder, "relay-compiler", "relay.config.json")
    made = {each.name.partition(".")[0] for each in (folder / "__generated__").iterdir()}
    assert {"InboxPageQuery", "ActionQuery", "appMutation", "appSubscription"} <= made
