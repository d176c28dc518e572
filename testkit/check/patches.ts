/** A property to replace for the length of a call. */
export interface Patch {
  readonly holder: object;
  readonly key: string;
  readonly original: PropertyDescriptor;
  readonly replacement: PropertyDescriptor;
}

export type Callable = (this: unknown, ...parameters: unknown[]) => unknown;

/** Wraps the function or getter at a dotted path from `root`. Empty if this host has none. */
export function patch(root: object, path: string, wrap: (original: Callable) => Callable): Patch[] {
  const steps = path.split('.');
  const key = steps.pop() as string;
  let holder = steps.reduce<object | undefined>((object, step) => object && Reflect.get(object, step), root);
  while (holder && !Object.hasOwn(holder, key)) holder = Object.getPrototypeOf(holder);
  const original = holder && Object.getOwnPropertyDescriptor(holder, key);
  if (!holder || !original?.configurable) return [];
  const replacement = original.get
    ? { ...original, get: wrap(original.get) }
    : { ...original, value: wrap(original.value) };
  return [{ holder, key, original, replacement }];
}

export function install(patches: readonly Patch[]): void {
  for (const { holder, key, replacement } of patches) Object.defineProperty(holder, key, replacement);
}

export function uninstall(patches: readonly Patch[]): void {
  for (const { holder, key, original } of patches) Object.defineProperty(holder, key, original);
}

export function whilePatched<Result>(patches: readonly Patch[], call: () => Result): Result {
  try {
    install(patches);
    return call();
  } finally {
    uninstall(patches);
  }
}
