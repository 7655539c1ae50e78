"""Builds definitions as XML text. Positional arguments are child elements; a trailing _ is dropped from
keywords, for the sake of `in_` and `as_`."""

from xml.sax.saxutils import escape, quoteattr


def element(tag, /, *children, **attributes):
    written = "".join(f" {name.rstrip('_')}={quoteattr(str(value))}" for name, value in attributes.items())
    return f"<{tag}{written}>{''.join(children)}</{tag}>"


def flow(name, /, *steps, **attributes):
    return element("flow", *steps, name=name, **attributes)


def configuration(config):
    """A dict gives named parameters: var={"n": 1} is <var name="n">1</var>."""
    params = []
    for param, value in config.items():
        if isinstance(value, dict):
            params += [element(param, escape(str(text)), name=name) for name, text in value.items()]
        else:
            params.append(element(param, escape(str(value))))
    return element("config", *params)


def task(type, id, /, *children, **config):
    return element("task", configuration(config), *children, type=type, id=id)


def trigger(type, /, **config):
    return element("trigger", configuration(config), type=type)


def retry(attempts, **attributes):
    return element("retry", attempts=attempts, **attributes)


def on(result, *steps):
    return element("on", *steps, result=result)


def catch(*steps):
    return element("catch", *steps)


def goto(id):
    return element("goto", task=id)


def parallel(*branches, **attributes):
    """Each branch is a step or a list of steps."""
    return element("parallel", *(element("branch", "".join(steps)) for steps in branches), **attributes)


def foreach(items, *steps, **attributes):
    return element("foreach", *steps, in_=items, **attributes)


def assign(id, /, **variables):
    return task("set", id, var=variables)


def log(id, message):
    return task("log", id, message=message)


def sleep(id, duration, unit="seconds"):
    return task("sleep", id, duration=duration, unit=unit, description="a rest")


def wait(id, signal, *children, **config):
    return task("signal_wait", id, *children, signal=signal, **config)


def script(id, source, *children):
    return task("script", id, *children, source=source)


def activity(type, source, *children):
    return element("activity", *children, element("script", escape(source)), type=type)


def include(name, source):
    return element("include", escape(source), name=name)


def event(name):
    return element("event", name=name)


def rule(name, table, *children, when="insert, update", **texts):
    """`texts` are its condition and script."""
    members = [element(tag, escape(text)) for tag, text in texts.items()]
    return element("rule", *members, *children, name=name, table=table, when=when)


def fire(event, **parms):
    return element("fire", event=event, **parms)


def notification(name, event, **config):
    members = [element(tag, escape(text)) for tag, text in config.items()]
    return element("notification", *members, name=name, event=event)


def repeat(times, *steps):
    """A loop that counts its passes in `n`."""
    again = task("decision", "again", on("yes", goto("count")), condition=f"n < {times}")
    return "".join([assign("count", n="{{(n ?? 0) + 1}}"), *steps, again])


# Waits a day for the signal "go" with the key in `case`, and keeps its payload in `got`.
GATE = flow(
    "gate",
    wait("hold", "go", on("timeout"), correlation="{{case}}", timeout="1d", payload_var="got"),
    key="{{case}}",
)
