"""Tasks: work for the team at a property."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa

from domain.access.actor import A_GUEST
from domain.access.records import Member, MemberStatus
from domain.db.sql import among
from domain.desk import Work
from domain.errors import Conflict, InvalidInput
from domain.events.routing import emit
from domain.operations.definition import always, mutation, query
from domain.operations.filters import Conditions, matching
from domain.operations.inputs import (
    Ids,
    Input,
    Moment,
    Name,
    Shape,
    Text,
    TimeRange,
    Update,
    about,
    kept,
)
from domain.operations.listing import listing
from domain.operations.results import brief
from domain.rentals import storing
from domain.rentals.fields import (
    EXTERNAL_ID,
    DepartmentId,
    MemberId,
    PropertyId,
    ReservationId,
    TaskId,
)
from domain.rentals.guests import of_their_stay
from domain.rentals.records import (
    OPEN_STATUSES,
    Department,
    Reservation,
    Task,
    TaskPriority,
    TaskStatus,
)
from domain.rentals.reservations import stay_at
from domain.rentals.storing import Values

_OUTLINE = (
    "id",
    "name",
    "status",
    "priority",
    "department_id",
    "property_id",
    "assignee_id",
    "due_at",
)


class TaskFilter(Input):
    statuses: list[TaskStatus] | None = about("In these states.", None)
    priorities: list[TaskPriority] | None = about("Of these priorities.", None)
    property_ids: Ids | None = about("At these properties.", None)
    department_ids: Ids | None = about("In these departments.", None)
    reservation_ids: Ids | None = about("For these stays.", None)
    assignee_ids: Ids | None = about("Assigned to these members.", None)
    due_at: TimeRange | None = about("When they are due.", None)
    overdue: bool | None = about("Only those that are open and past due, or only the rest.", None)
    search: Name | None = about("Words of the name.", None)
    external_id: Name | None = about(EXTERNAL_ID, None)


@listing(Task)
def tasks(work: Work, filter: TaskFilter) -> Conditions:
    """Work for the team. Deleted tasks are left out."""
    yield Task.deleted_at.is_(None)
    yield from matching(
        (Task.status, filter.statuses),
        (Task.priority, filter.priorities),
        (Task.property_id, filter.property_ids),
        (Task.department_id, filter.department_ids),
        (Task.reservation_id, filter.reservation_ids),
        (Task.assignee_id, filter.assignee_ids),
        (Task.due_at, filter.due_at),
        (Task.external_id, filter.external_id),
    )
    if filter.overdue is not None:
        late = sa.and_(
            Task.due_at.is_not(None), Task.due_at <= work.now, among(Task.status, OPEN_STATUSES)
        )
        yield late if filter.overdue else sa.not_(late)


async def _outlined(work: Work, task: Task) -> dict[str, Any]:
    return brief(task, *_OUTLINE) | _provenance(task)


def _provenance(task: Task) -> dict[str, Any]:
    return {"source": A_GUEST} if task.guest else {}


tasks.as_tool(
    "listTasks",
    "view_tasks",
    "Lists tasks, newest first, with status, priority, assignee and due date. Check it for the "
    "property before you create a task, so that the same work is not asked for twice.",
    item=_outlined,
    for_guest=lambda guest: of_their_stay(Task.reservation_id, guest),
)


class GetTaskInput(Input):
    task_id: TaskId = about("The task.")


@query("view_tasks", tool=True, guest=always)
async def get_task(work: Work, input: GetTaskInput) -> dict[str, Any]:
    """Gives one task in full, with its description and when it was completed."""
    task = await work.db.get(Task, input.task_id)
    completion = {"completedAt": task.completed_at} if task.completed_at else {}
    return brief(task) | completion | _provenance(task)


class _Details(Shape):
    description: Text | None = kept("What the person doing it needs to know.")
    priority: TaskPriority = kept("How soon it needs attention. At first, NORMAL.")
    due_at: Moment | None = kept("When it should be done, with a UTC offset.")
    assignee_id: MemberId | None = kept("The member who is to do it.")
    reservation_id: ReservationId | None = kept("The stay that it is for.")
    external_id: Name | None = kept(EXTERNAL_ID)


class CreateTaskInput(_Details, Input):
    name: Name = about("What is to be done, in a few words.")
    department_id: DepartmentId = about("The department that does it.")
    property_id: PropertyId = about("Where.")


async def _is_plain_request(work: Work, input: CreateTaskInput) -> bool:
    return input.assignee_id is None and input.external_id is None


@mutation(
    "modify_tasks",
    tool=True,
    guest=_is_plain_request,
    summary="Create the task “{name}” at {property}",
)
async def create_task(work: Work, input: CreateTaskInput) -> Task:
    """Creates a pending task for a department at a property, and gives it with its id. Use it
    for anything that needs a person: a repair, a clean, a delivery or a check."""
    values = input.given() | {"guest": work.guest, "alarm_at": input.due_at}
    if work.guest and input.reservation_id is None:
        stay = await work.db.find(Reservation, work.guest.reservation_id)
        if stay and stay.property_id == input.property_id:
            values["reservation_id"] = stay.id
    await stay_at(work, input.property_id, input.reservation_id)
    await _check_assignee(work, input.assignee_id)
    return await storing.add(work, Task, values)


async def change_task(work: Work, task: Task, values: Values) -> Task:
    """Every change to a locked task goes through here, which keeps its alarm true."""
    changes = storing.differences(task, values)
    after = task.but(**changes)
    if changes.keys() & {"reservation_id", "property_id"}:
        await stay_at(work, after.property_id, after.reservation_id)
    if after.status in OPEN_STATUSES and task.status not in OPEN_STATUSES:
        await _check_reopening(work, after)
    await _check_assignee(work, changes.get("assignee_id"))
    if work.guest and changes.keys() & {"name", "description"}:
        changes["guest"] = work.guest
    return await storing.change(work, task, changes | {"alarm_at": _alarm_for(after)})


storing.define_upsert(Task, "modify_tasks", CreateTaskInput, create_task, change_task)


class UpdateTaskInput(_Details, Update):
    task_id: TaskId = about("The task.")
    name: Name = kept("What is to be done, in a few words.")
    department_id: DepartmentId = kept("The department that does it.")


@mutation(
    "modify_tasks", tool=True, locks="task_id", summary="Update the task “{task}” at {property}"
)
async def update_task(work: Work, input: UpdateTaskInput) -> Task:
    """Changes a task's assignee, priority, due date, department or wording, and gives the task.
    Send only the fields to change; null clears one."""
    return await change_task(work, await work.db.get(Task, input.task_id), input.given("task_id"))


class UpdateTaskStatusInput(Input):
    task_id: TaskId = about("The task.")
    status: TaskStatus = about("Its new status.")


@mutation(
    "modify_tasks",
    tool=True,
    locks="task_id",
    summary="Mark the task “{task}” at {property} as {status}",
)
async def update_task_status(work: Work, input: UpdateTaskStatusInput) -> Task:
    """Starts, completes, cancels or reopens a task, and gives it. Complete one only when you know
    that the work was done."""
    task = await work.db.get(Task, input.task_id)
    if task.status is input.status:
        return task
    completed_at = work.now if input.status is TaskStatus.COMPLETED else None
    task = await change_task(work, task, {"status": input.status, "completed_at": completed_at})
    if completed_at:
        await announce(work, "task.completed", task)
    return task


class DeleteTaskInput(Input):
    task_id: TaskId = about("The task.")


@mutation(
    "modify_tasks", tool=True, locks="task_id", summary="Delete the task “{task}” at {property}"
)
async def delete_task(work: Work, input: DeleteTaskInput) -> Task:
    """Removes a task that was made by mistake or twice from every list, and gives it. For work
    that is no longer needed, set its status to CANCELLED instead."""
    return storing.remove(work, await work.db.get(Task, input.task_id), alarm_at=None)


async def announce(work: Work, event_type: str, task: Task) -> None:
    payload = {"taskId": task.id} | brief(task, *_OUTLINE[1:])
    await emit(work, event_type, task, payload, guest=task.guest)


def _alarm_for(task: Task) -> datetime | None:
    is_waiting = task.status in OPEN_STATUSES and task.due_at != task.announced_due_at
    return task.due_at if is_waiting else None


async def _check_reopening(work: Work, task: Task) -> None:
    if (await work.db.get(Department, task.department_id, lock=True)).is_gone():
        problem = "its department has been deleted. Move the task to another first"
        raise Conflict(f"status: {problem}.", "status")


async def _check_assignee(work: Work, member_id: str | None) -> None:
    member = await work.db.find(Member, member_id)
    if member and member.status is MemberStatus.SUSPENDED:
        raise InvalidInput("assigneeId: that member is suspended.", "assigneeId")
