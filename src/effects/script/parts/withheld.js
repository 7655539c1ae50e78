// Stands in for the large variables that a script has not been given. It returns a function that finds those
// which the script has removed or replaced without a touch.
(function (given) {
  "use strict";
  const { global, names, miss } = given;
  const { vars } = global;
  const { getOwnPropertyDescriptor } = Object;
  for (const name of names) Object.defineProperty(vars, name, { get: miss, set: miss });
  return () => {
    for (let i = 0; i < names.length; i++)
      if (global.vars !== vars || getOwnPropertyDescriptor(vars, names[i])?.get !== miss) miss();
  };
});
