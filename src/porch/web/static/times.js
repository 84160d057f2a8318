const CLOCK = new Intl.DateTimeFormat([], { timeStyle: "medium", hourCycle: "h23" });
const DAY = new Intl.DateTimeFormat([], { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });

// Shows the times in an element in the reader's zone.
export function localTimes(within) {
  for (const time of within.querySelectorAll("time")) {
    const date = new Date(time.dateTime);
    if (!isNaN(date)) time.textContent = (time.closest("#log") ? CLOCK : DAY).format(date);
  }
}
