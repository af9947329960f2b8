export const T: Record<string, number> = ((globalThis as any).TUNE ??= {})
