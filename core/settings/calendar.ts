// The calendar expressions of systemd.time(7). A timer with one that systemd refuses never fires, and says so only in
// the journal, so a slip here would cost every backup.

const shorthands = /^(minutely|hourly|daily|weekly|monthly|quarterly|semiannually|yearly|annually)$/i;
const day = "(mon(day)?|tue(sday)?|wed(nesday)?|thu(rsday)?|fri(day)?|sat(urday)?|sun(day)?)";
const days = `${day}((\\.\\.|-)${day})?`;
const weekdays = new RegExp(`^${days}(,${days})*,?$`, "i");
const zone = /^(UTC|[A-Z][A-Za-z_]+(\/[A-Za-z0-9_+-]+){1,2})$/;

type Bounds = [minimum: number, maximum: number];

function isField(field: string, [minimum, maximum]: Bounds): boolean {
    if (field === "*") return true;
    return field.split(",").every((item) => {
        const [, from, to, step] = /^(\d+)(?:\.\.(\d+))?(?:\/([1-9]\d*))?$/.exec(item) ?? [];
        const last = to === undefined ? Number(from) + Number(step ?? 0) : Number(to);
        return Number(from) >= minimum && last >= Number(from) && last <= maximum;
    });
}

function areFields(fields: string[], bounds: Bounds[]): boolean {
    return fields.length === bounds.length && bounds.every((limits, index) => isField(fields[index] ?? "", limits));
}

function isDate(word: string): boolean {
    // A tilde in place of the last hyphen counts days from the end of the month.
    const fromEnd = /^[^~]+~([^~-]+)$/.exec(word);
    if (word.includes("~") && !(fromEnd && isField(fromEnd[1]?.replace(/\/[1-9]\d*/g, "") ?? "", [1, 28])))
        return false;
    const fields = word.split(/[-~]/);
    const bounds: Bounds[] = [
        [1970, 2199],
        [1, 12],
        [1, 31],
    ];
    return fields.length >= 2 && areFields(fields, bounds.slice(-fields.length));
}

function isTime(word: string): boolean {
    const fields = word.split(":");
    const bounds: Bounds[] = [
        [0, 23],
        [0, 59],
        [0, 59],
    ];
    return fields.length >= 2 && areFields(fields, bounds.slice(0, fields.length));
}

export function isCalendarExpression(expression: string): boolean {
    const words = expression.split(" ");
    if (words.length > 1 && zone.test(words.at(-1) ?? "")) words.pop();
    if (shorthands.test(words.join(" "))) return true;
    for (const isPart of [(word: string) => weekdays.test(word), isDate, isTime]) {
        if (isPart(words[0] ?? "")) words.shift();
    }
    return words.length === 0;
}

/** systemd looks a zone up as a file, so the case counts, which for `Intl` it does not. */
function isTimeZone(name: string): boolean {
    try {
        const known = new Intl.DateTimeFormat("en", { timeZone: name }).resolvedOptions().timeZone;
        return known.toLowerCase() === name.toLowerCase() ? known === name : !/\/[a-z]/.test(name);
    } catch {
        return false;
    }
}

function datePart(expression: string): string[] {
    return expression.split(" ").find(isDate)?.split("-") ?? [];
}

/** Why a timer with a well-formed expression would never fire. */
export function calendarFault(expression: string): string | undefined {
    const last = expression.split(" ").at(-1) ?? "";
    if (last !== "UTC" && zone.test(last) && !isTimeZone(last)) {
        return `ends in ${last}, which is no time zone, so systemd would refuse the timer: see "timedatectl list-timezones"`;
    }
    const [months = "", daysOfMonth = ""] = datePart(expression).slice(-2);
    if (!/^[\d,]+$/.test(months) || !/^[\d,]+$/.test(daysOfMonth)) return undefined;
    // 2000 was a leap year.
    const longest = Math.max(
        ...months.split(",").map((month) => new Date(Date.UTC(2000, Number(month), 0)).getUTCDate()),
    );
    const comes = daysOfMonth.split(",").some((dayOfMonth) => Number(dayOfMonth) <= longest);
    return comes ? undefined : "names a day that never comes: correct the month or the day";
}

/** Why the timer may stop, or never start, on some machines. */
export function calendarDoubt(expression: string): string | undefined {
    const date = datePart(expression.replace("~", "-"));
    if (date.length === 3 && /^[\d,.]+$/.test(date[0] ?? ""))
        return 'names years, after which no backup is made: use "*"';
    if (!/ (US|Canada|Brazil|Chile|Mexico)\//.test(expression)) return undefined;
    return 'has an old name of a time zone, which newer systems lack: use one such as "America/New_York"';
}
