import asyncio

from domain.rentals.overdue import announce_overdue_tasks
from tests.support.client import ApiError
from tests.support.rentals import book, days, events_of, furnish, ids, rejects
from tests.support.scenes import create, fetch
from tests.support.waiting import eventually


async def test_a_task_from_creation_to_deletion(api):
    rental = await furnish(api)
    place = {"departmentId": rental.department, "propertyId": rental.home}
    me = api.actor.member_id
    task = await create(
        api, "Task", name="Fix the café leak", priority="HIGH", assigneeId=me, **place
    )
    for filter in ("priorities: [HIGH]", f'assigneeIds: ["{me}"]', 'search: "CAFE leek"'):
        assert await ids(api, "tasks", filter) == {task}

    elsewhere = await book(api, await create(api, "Property", name="Hilltop"), 1, 2)
    refusal = await rejects(api, "createTask", name="Cot", reservationId=elsewhere, **place)
    assert refusal == ("INVALID_INPUT", "reservationId")
    assert await rejects(api, "createTask", name=" ", **place) == ("INVALID_INPUT", "name")

    for _ in range(2):
        done = await api.mutate("updateTaskStatus", "completedAt", taskId=task, status="COMPLETED")
    assert done["completedAt"]
    assert [each["taskId"] for each in await events_of(api, "task.completed")] == [task]

    department = {"departmentId": rental.department}
    assert await rejects(api, "deleteDepartment", **department) == ("CONFLICT", "departmentId")
    await api.mutate("deleteTask", taskId=rental.task)
    assert await fetch(api, "task", rental.task, "id") is None
    assert await rejects(api, "deleteTask", taskId=rental.task) == ("NOT_FOUND", "taskId")
    assert await ids(api, "tasks", "") == {task}
    await api.mutate("deleteDepartment", **department)
    assert await rejects(api, "createTask", name="Cot", **place) == ("NOT_FOUND", "departmentId")
    reopen = {"taskId": task, "status": "PENDING"}
    assert await rejects(api, "updateTaskStatus", **reopen) == ("CONFLICT", "status")
    crew = await create(api, "Department", name="Crew")
    await api.mutate("updateTask", taskId=task, departmentId=crew)
    assert await api.mutate("updateTaskStatus", "status", **reopen) == {"status": "PENDING"}


async def test_overdue_fires_once_for_each_due_date(app, api):
    rental = await furnish(api)
    place = {"departmentId": rental.department, "propertyId": rental.home}
    late, done, deleted = [
        await create(api, "Task", name=name, dueAt=days(1), **place)
        for name in ("Late", "Done", "Deleted")
    ]
    await api.mutate("updateTaskStatus", taskId=done, status="COMPLETED")
    await api.mutate("deleteTask", taskId=deleted)

    async def announced():
        await asyncio.gather(*(announce_overdue_tasks(app.desk) for _ in range(4)))
        return [each["taskId"] for each in await events_of(api, "task.overdue")]

    assert await announced() == []
    app.clock.advance(days=1)
    await eventually(lambda: events_of(api, "task.overdue"))
    assert await announced() == [late]
    assert await ids(api, "tasks", "overdue: true") == {late}
    assert await ids(api, "tasks", "overdue: false") == {done, rental.task}

    for status in ("CANCELLED", "PENDING"):
        await api.mutate("updateTaskStatus", taskId=late, status=status)
    await api.mutate("updateTask", taskId=late, dueAt=days(1), priority="URGENT")
    assert await announced() == [late]

    await api.mutate("updateTask", taskId=late, dueAt=days(2))
    assert await announced() == [late]
    app.clock.advance(days=1)
    assert await announced() == [late, late]


async def test_nothing_comes_to_name_a_record_that_is_being_deleted(api):
    home = await create(api, "Property", name="Seaview")

    async def race(*mutations):
        return await asyncio.gather(*mutations, return_exceptions=True)

    for number in map(str, range(8)):
        crew = {"departmentId": await create(api, "Department", name=number)}
        group = await create(api, "PropertyGroup", name=number)
        lock = {"deviceId": await create(api, "Device", name=number, type="LOCK", propertyId=home)}
        outcomes = await race(
            api.mutate("createTask", name=number, propertyId=home, **crew),
            api.mutate("deleteDepartment", **crew),
        )
        assert sum(isinstance(each, ApiError) for each in outcomes) == 1
        await race(
            api.mutate("deletePropertyGroup", propertyGroupId=group),
            api.mutate("createProperty", name=number, groupIds=[group]),
        )
        assert await ids(api, "properties", f'groupIds: ["{group}"]') == set()
        await race(
            api.mutate("deleteDevice", **lock),
            api.mutate("upsertCode", name=number, externalId=number, **lock),
        )
        assert await ids(api, "accessCodes", "") == set()
