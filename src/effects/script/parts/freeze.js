// Makes a context one that scripts can share: nothing that they can reach in it can be changed. See frozen.c.
(function () {
  "use strict";
  // These hold state, or hand out prototypes that are costly to find.
  for (const name of ["Intl", "WebAssembly", "console"]) delete globalThis[name];
  for (const name of Object.getOwnPropertyNames(RegExp)) {
    if (Object.getOwnPropertyDescriptor(RegExp, name).get) delete RegExp[name];
  }

  // No global leads to the prototypes of these.
  const made = [
    function* () {},
    async function () {},
    async function* () {},
    [].values(),
    [].values().map(String),
    Iterator.from({ next() {} }),
    new Map().values(),
    new Set().values(),
    ""[Symbol.iterator](),
    "".matchAll(/./g),
    (function () {
      return arguments;
    })(),
  ];
  const found = new Set([globalThis, ...made]);
  for (const object of found) {
    const members = Reflect.ownKeys(object).map((key) => Object.getOwnPropertyDescriptor(object, key));
    for (const next of [Object.getPrototypeOf(object), ...members.flatMap(Object.values)]) {
      if (Object(next) === next) found.add(next);
    }
  }
  found.forEach(Object.freeze);
});
