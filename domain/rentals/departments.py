"""Departments: the teams that tasks belong to."""

import sqlalchemy as sa

from domain.access.records import Member
from domain.db.sql import among
from domain.desk import Work
from domain.errors import Conflict
from domain.operations.definition import mutation
from domain.operations.filters import Conditions, matching
from domain.operations.inputs import Input, Name, Update, about, kept
from domain.operations.listing import listing
from domain.rentals import storing
from domain.rentals.fields import EXTERNAL_ID, DepartmentId
from domain.rentals.records import OPEN_STATUSES, Department, Task


class DepartmentFilter(Input):
    search: Name | None = about("Words of the name.", None)
    external_id: Name | None = about(EXTERNAL_ID, None)


@listing(Department)
def departments(work: Work, filter: DepartmentFilter) -> Conditions:
    """The teams that tasks belong to."""
    yield Department.deleted_at.is_(None)
    yield from matching((Department.external_id, filter.external_id))


departments.as_tool(
    "listDepartments",
    "view_tasks",
    "Lists departments, such as housekeeping and maintenance, by id and name. "
    "Use it to find the departmentId that createTask needs.",
    columns=("id", "name"),
    for_guest=lambda guest: sa.true(),
)


class CreateDepartmentInput(Input):
    name: Name = about("Such as Housekeeping.")
    external_id: Name | None = about(EXTERNAL_ID, None)


@mutation("modify_tasks")
async def create_department(work: Work, input: CreateDepartmentInput) -> Department:
    """Adds a department."""
    return await storing.add(work, Department, input.given())


storing.define_upsert(Department, "modify_tasks", CreateDepartmentInput, create_department)


class UpdateDepartmentInput(Update):
    department_id: DepartmentId = about("The department.")
    name: Name = kept("Its name.")
    external_id: Name | None = kept(EXTERNAL_ID)


@mutation("modify_tasks", locks="department_id")
async def update_department(work: Work, input: UpdateDepartmentInput) -> Department:
    """Changes a department."""
    department = await work.db.get(Department, input.department_id)
    return await storing.change(work, department, input.given("department_id"))


class DeleteDepartmentInput(Input):
    department_id: DepartmentId = about("The department.")


@mutation("modify_tasks", locks="department_id")
async def delete_department(work: Work, input: DeleteDepartmentInput) -> Department:
    """Deletes a department. CONFLICT while it has open tasks."""
    open_tasks = Task.select(sa.func.count()).where(
        Task.department_id == input.department_id,
        Task.deleted_at.is_(None),
        among(Task.status, OPEN_STATUSES),
    )
    if count := await work.db.value(open_tasks):
        problem = f"close or move its open tasks first. It has {count}"
        raise Conflict(f"departmentId: {problem}.", "departmentId")
    await storing.strike_from(work, Member, "department_ids", input.department_id)
    return storing.remove(work, await work.db.get(Department, input.department_id))
