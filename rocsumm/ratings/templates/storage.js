// Each answer has a key of its own, so a tab only ever writes what was just changed in it.
async function openStorage(studyId) {
  // A busy Chromium silently gives an empty store, which keeps nothing, to a page that asks before
  // the browser knows of it. An answer to any other question shows that it does.
  await navigator.storage?.persisted?.().catch(() => {});

  const unsaved = new Map(); // what the browser refused to keep
  const prefix = `${studyId}/`;
  const attempt = (action, otherwise) => {
    try {
      return action();
    } catch {
      return otherwise;
    }
  };
  const get = (key) => unsaved.get(key) ?? attempt(() => localStorage.getItem(prefix + key), null);
  const set = (key, value) => {
    const kept = attempt(() => (localStorage.setItem(prefix + key, value), true), false);
    kept ? unsaved.delete(key) : unsaved.set(key, value);
  };
  const keys = () => {
    const stored = attempt(() => Object.keys(localStorage), []).filter((k) => k.startsWith(prefix));
    return [...new Set([...stored.map((key) => key.slice(prefix.length)), ...unsaved.keys()])];
  };

  const storage = {
    get works() {
      return unsaved.size === 0;
    },
    people: () =>
      keys()
        .filter((key) => key.startsWith("name/"))
        .map((key) => ({ id: key.slice(5), name: get(key) }))
        .sort((a, b) => a.name.localeCompare(b.name)),
    name: (person) => get(`name/${person}`) ?? "",
    rename: (person, name) => set(`name/${person}`, name),
    add(name) {
      const random = crypto.getRandomValues(new Uint32Array(2));
      const person = `p${[...random].map((part) => part.toString(36)).join("")}`;
      storage.rename(person, name);
      return person;
    },
    answer: (person, index, question) => get(`answer/${person}/${index}/${question}`) ?? "",
    keep: (person, index, question, value) => set(`answer/${person}/${index}/${question}`, value),
  };

  // Format 1 was everyone's answers as one value. It stays, in case that page is opened again.
  if (get("format") === null) {
    const old = attempt(() => JSON.parse(localStorage.getItem(studyId)).answers, []);
    for (const [name, answers] of old) {
      if (!answers.some(Boolean)) continue;
      const person = storage.add(name || "No name");
      answers.forEach((answer, index) => {
        const passed = answers.slice(index + 1).some(Boolean) ? "yes" : "";
        for (const [question, value] of Object.entries({ ...answer, passed })) {
          storage.keep(person, index, question, value);
        }
      });
    }
    set("format", "2");
  }
  return storage;
}
