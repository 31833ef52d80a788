/**
 * Type-based alias metadata, `!tbaa`, in its struct-path form. Only the optimizer asks readers to keep it.
 *
 * @module
 */

/** One of a front end's types. Within a module, `===` compares them. */
export interface TypeDescriptor {
  readonly name: string;
  /** By rising offset. A scalar has one, the more general type that may alias it, and a root has none. */
  readonly members: readonly { readonly type: TypeDescriptor; readonly offset: number }[];
}

/** Says that an access is to the scalar of type `access` that lies `offset` bytes into an object of type `base`. */
export interface TypeTag {
  readonly base: TypeDescriptor;
  readonly access: TypeDescriptor;
  readonly offset: number;
}
