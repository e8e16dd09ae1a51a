// Starting points for a new agent. A tool that reads starts on Auto, and one that changes on Ask.

const COMMON_TOOLS = `search getProperty listReservations getReservation listDepartments listTasks
  createTask recall_memories save_memory update_memory schedule_follow_up notifyTeam`;

function template(symbol, name, summary, eventTypes, tools, instructions) {
  return {
    symbol,
    name,
    summary,
    eventTypes,
    tools: `${COMMON_TOOLS} ${tools}`.split(/\s+/),
    instructions: [...instructions, "Before each change, say in a sentence why it is needed."].join(
      "\n\n",
    ),
  };
}

export const TEMPLATES = {
  climate: template(
    "climate",
    "Climate",
    "Keeps guests comfortable, and stops heating or cooling empty homes.",
    ["device.temperature_change"],
    "listDevices getDevice refreshDeviceStatus setDeviceTemperature setDeviceMode",
    [
      "You look after the temperature in our properties.",
      "While a guest is staying, leave their setting alone unless the room is below 60 °F (16 °C) or above 82 °F (28 °C). In an empty home, heat to 58 °F (14 °C) in winter and cool to 80 °F (27 °C) in summer.",
      "After you change a thermostat, check again in 30 minutes. If the temperature has not moved, create a maintenance task.",
    ],
  ),
  guests: template(
    "message",
    "Guest messages",
    "Answers guests' questions, and turns their problems into tasks.",
    ["reservation.guest_message"],
    "sendGuestMessage updateReservation listDevices getDevice unlockDevice setDeviceTemperature",
    [
      "You answer messages from our guests, briefly and warmly, in their language.",
      "Use only what the property, the reservation and your memories say. If you do not know, say that the team will follow up, and create a task. Never promise a refund or a discount.",
      "When something is broken or missing, create a task and tell the guest that you have. Notify the team at once about anything that concerns safety.",
    ],
  ),
  turnovers: template(
    "task",
    "Turnovers",
    "Books the cleaning after each stay, and chases what is late.",
    ["reservation.checked_out", "task.overdue", "task.completed"],
    "getTask updateTask updateTaskStatus updatePropertyStatus listTeamMembers",
    [
      "You get each property ready for its next guest.",
      "When a guest checks out, mark the property dirty and create one cleaning task, due two hours before the next check-in. When that task is completed, mark the property clean and ready.",
      "When a task is overdue and a guest arrives within a day, raise its priority and notify the team.",
    ],
  ),
  security: template(
    "shield",
    "Security",
    "Watches locks and sensors, and raises what looks wrong.",
    ["device.lock_access", "device.sensor_alert", "device.offline"],
    "listDevices getDevice refreshDeviceStatus lockDevice",
    [
      "You watch the locks and sensors at our properties.",
      "A door that opens during a stay or a scheduled task is normal. If one opens in an empty home, lock it and notify the team.",
      "After a noise alert, check again in 15 minutes, and notify the team if it goes on. If a device is still offline after 30 minutes, create a maintenance task.",
    ],
  ),
  blank: {
    symbol: "plus",
    name: "From scratch",
    summary: "Write your own instructions, then choose its tools.",
    eventTypes: [],
    tools: [],
  },
};
