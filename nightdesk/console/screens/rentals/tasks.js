import { badge, status } from "../../components/badge.js";
import { dialog } from "../../components/dialog.js";
import {
  PROPERTY_FIELD,
  createButton,
  dangerButton,
  dialogButton,
  editButton,
  mutationButton,
} from "../../components/editing.js";
import { byProperty, byRecord, bySearch } from "../../components/filters.js";
import { facts, page } from "../../components/layout.js";
import { listing } from "../../components/listing.js";
import { titled } from "../../components/table.js";
import { time } from "../../components/time.js";
import { h } from "../../lib/dom.js";
import { queryValue } from "../../lib/router.js";
import { may } from "../../lib/viewer.js";
import { choices, words } from "../../lib/words.js";

const SELECTION = `id name description status priority dueAt overdue department { id name }
  assignee { id name } property { name timezone }`;
const STATUSES = choices("PENDING", "IN_PROGRESS", "COMPLETED", "CANCELLED");
const PRIORITIES = choices("LOW", "NORMAL", "HIGH", "URGENT");

const OPEN = ["PENDING", "IN_PROGRESS"];
const BY_STATUS = {
  name: "status",
  type: "select",
  blank: "Open",
  options: [...STATUSES, { value: "ALL", label: "All" }],
  unset: { statuses: OPEN },
  apply: (value) => (value === "ALL" ? {} : { statuses: [value] }),
};

const taskFields = (zone) => [
  { name: "name", label: "Task", required: true },
  { name: "description", type: "textarea" },
  {
    name: "departmentId",
    type: "record",
    kind: "Department",
    hint: "Add more in Settings.",
    required: true,
    half: true,
  },
  {
    name: "priority",
    type: "select",
    options: PRIORITIES,
    value: "NORMAL",
    required: true,
    half: true,
  },
  {
    name: "assigneeId",
    type: "record",
    kind: "Member",
    filter: { isAgent: false },
    blank: "Nobody",
  },
  { name: "dueAt", type: "moment", zone },
];

export default async function tasks({ signal }) {
  const complete = (task) =>
    OPEN.includes(task.status) &&
    mutationButton("Done", "updateTaskStatus", { taskId: task.id, status: "COMPLETED" }, () =>
      list.reload(),
    );
  const list = await listing({
    signal,
    source: { field: "tasks", type: "Task", selection: SELECTION },
    filters: [
      bySearch,
      BY_STATUS,
      byProperty,
      byRecord("department", "Department", "departmentIds", "Department"),
    ],
    open,
    columns: [
      [
        "Task",
        ({ name, property, department }) => titled(name, `${property.name} · ${department.name}`),
      ],
      [
        "Status",
        (task) =>
          h(
            "span.row.unbroken",
            task.overdue ? badge("Overdue", "bad") : status(task.status),
            ["HIGH", "URGENT"].includes(task.priority) && status(task.priority),
          ),
      ],
      ["Assignee", ({ assignee }) => assignee?.name, "wide"],
      ["Due", ({ dueAt, property }) => time(dueAt, property.timezone)],
      may("modify_tasks") && ["Actions", complete, "actions"],
    ],
    nothing: {
      symbol: "task",
      title: "No open tasks",
      text: "Add cleaning and repairs here, or let an agent propose them.",
    },
  });
  const actions =
    may("modify_tasks") &&
    createButton("New task", {
      mutation: "createTask",
      fields: [PROPERTY_FIELD, ...taskFields({ of: "propertyId" })],
      values: { propertyId: queryValue("property") },
    });
  return page({ title: "Tasks", actions }, list.element);
}

function open(task) {
  const { property, department, assignee } = task;
  const input = { taskId: task.id };
  const values = { ...task, departmentId: department.id, assigneeId: assignee?.id };
  const statusField = { name: "status", type: "select", options: STATUSES, required: true };
  const controls = [
    editButton({
      title: "Edit task",
      mutation: "updateTask",
      input,
      fields: taskFields(property.timezone),
      values,
    }),
    dialogButton("Change status", {
      submit: "Save",
      mutation: "updateTaskStatus",
      input,
      fields: [statusField],
      values,
    }),
    dangerButton("Delete", { title: "Delete this task?", mutation: "deleteTask", input }),
  ];
  dialog(
    task.name,
    facts([
      ["Status", status(task.status)],
      ["Property", property.name],
      ["Department", department.name],
      ["Priority", words(task.priority)],
      ["Assignee", assignee?.name],
      ["Due", time(task.dueAt, property.timezone)],
      ["Description", task.description],
    ]),
    may("modify_tasks") && h("div.form-actions", controls),
  );
}
